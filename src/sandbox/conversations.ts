import { quote } from '../base/quote.ts';
import { isLocal } from '../hops/target.ts';
import { listContents } from '../machine/stores.ts';
import { type Agent, agentOf, isClaudeAttachment } from './files.ts';
import type { Host } from './host.ts';
import type { Store } from './store.ts';
import { readStarts } from './transcripts.ts';

export interface Conversation {
  readonly sandbox: string;
  readonly agent: Agent;
  readonly id: string;
  readonly archived: boolean;
  readonly started: string | null;
  /** Its first 200 characters. */
  readonly prompt: string | null;
  /** On the engine's host. */
  readonly path: string;
  /** A shell command. */
  readonly resume: string;
}

export interface Findings {
  readonly conversations: Conversation[];
  /** Each names a file that was skipped, and why. */
  readonly problems: string[];
}

export async function readConversations(host: Host, store: Store): Promise<Findings> {
  const { files, specialFiles, errors } = await listContents(host.machine, store.path);
  const starts = await readStarts(host.machine, store.path, files.filter(agentOf));
  const run = runCommand(host, store);
  const conversations: Conversation[] = [];
  const problems = [
    ...errors.map((error) => `part of ${store.path}: ${error}`),
    ...specialFiles.map((path) => `${store.path}/${path}: it is a symlink or a special file, which is never opened`),
  ];
  for (const file of files) {
    const [agent, start, path] = [agentOf(file), starts.get(file), `${store.path}/${file}`];
    if (agent && start) {
      const { id, started = null, prompt = null } = start;
      const archived = file.startsWith('archived_');
      const resume = resumeSteps(agent, id, archived).map((step) => `${run} ${step}`);
      conversations.push({
        sandbox: store.name,
        agent,
        id,
        archived,
        started,
        prompt,
        path,
        resume: resume.join(' && '),
      });
    } else if (!isClaudeAttachment(file)) {
      problems.push(`${path}: it is torn, or is no transcript`);
    }
  }
  return { conversations, problems };
}

function resumeSteps(agent: Agent, id: string, archived: boolean): string[] {
  if (agent === 'claude') return [`claude --resume ${id}`];
  return [...(archived ? [`codex unarchive ${id}`] : []), `codex resume ${id}`];
}

/** It works whether or not the container still exists. */
function runCommand({ machine: { target } }: Host, { name, recipe }: Store): string {
  const flags = [
    ...(isLocal(target) ? [] : ['--on', target.id]),
    ...['--image', recipe.image ?? 'IMAGE'],
    ...(recipe.workspace ? ['--workspace', recipe.workspace] : []),
    ...recipe.variables.flatMap((variable) => ['--env', variable]),
  ];
  return quote('envhop', 'sandbox', 'run', name, ...flags, '--');
}
