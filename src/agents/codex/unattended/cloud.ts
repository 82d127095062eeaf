// Codex cloud's command line has had two forms. Neither could be tried against the real service.

import { EnvhopError } from '../../../base/error.ts';
import { helpMentions } from '../launch/ask-codex.ts';
import { codexCandidates } from '../launch/binary.ts';

export interface CloudCodex {
  open(environment: string, branch: string, prompt: string): string[];
  /** Absent where a follow-up can only be typed into the chat. */
  readonly resume?: ((task: string, prompt: string) => string[]) | undefined;
}

export async function findCloudCodex(program: string | undefined, flags: readonly string[]): Promise<CloudCodex> {
  for await (const { command: codex } of program ? [{ command: program }] : codexCandidates()) {
    const has = (flag: string, ...command: string[]) => helpMentions(codex, command, flag);
    if (await has('--env', 'cloud', 'exec')) {
      return {
        open: (environment, branch, prompt) => [
          codex,
          'cloud',
          'exec',
          '--env',
          environment,
          '--branch',
          branch,
          ...flags,
          '--',
          prompt,
        ],
      };
    }
    if (!(await has('--cloud', 'exec'))) continue;
    const resume = (task: string, prompt: string) => [
      codex,
      'exec',
      ...flags,
      'resume',
      '--cloud',
      '--json',
      '--',
      task,
      prompt,
    ];
    return {
      open: (environment, _, prompt) => [
        codex,
        'exec',
        '--cloud',
        '--env',
        environment,
        '--json',
        ...flags,
        '--',
        prompt,
      ],
      resume: (await has('--cloud', 'exec', 'resume')) ? resume : undefined,
    };
  }
  throw new EnvhopError('unsupported', 'No Codex here has `cloud exec` or `exec --cloud`. Update Codex.');
}

/** `codex cloud exec` prints only the task's address. */
export function taskIn(output: string): { id: string; url: string } | undefined {
  const [url, id] = /https?:\/\/\S+\/tasks\/([\w-]+)/.exec(output) ?? [];
  return url && id ? { id, url } : undefined;
}
