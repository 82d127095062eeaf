// What envhop itself writes to a worker.
import type { WorkersTable } from './formats/settings.ts';

export interface Epic {
  readonly epic: string;
  readonly branch: string;
  /** The branch that it starts from and lands on. */
  readonly base: string;
  readonly scope: readonly string[];
  readonly task: string;
}

export function briefMessage({ epic, branch, base, scope, task }: Epic, { verify, fence }: WorkersTable): string {
  const paths = [...new Set([...scope, 'handoff/', 'runs/'])];
  const paragraphs = [
    `EPIC ${epic}: branch ${branch}, scope ${paths.join(' ')}, grants none`,
    task.trim(),
    `Your worktree is on this branch already. The integration branch for this epic is \`${base}\`.`,
    verify && `The project's full check, which landing runs again, is:\n\n${verify.replace(/^/gm, '    ')}`,
    fence.length > 0 && `Landing refuses a change to these paths, even in scope: ${fence.join(' ')}`,
  ];
  return `${paragraphs.filter(Boolean).join('\n\n')}\n`;
}

/** The protocol takes any message but a brief for a question, so feedback travels inside the brief. */
export function feedbackMessage(brief: string, feedback: string): string {
  const [firstLine, ...rest] = brief.split('\n');
  const paragraphs = [
    firstLine,
    'This is feedback on the epic that you have. Act on it on the same branch. Then finish the epic again: the check, ' +
      'the run file, the handoff, and your READY or BLOCKED line. Take the questions that it answers out of the handoff.',
    feedback.trim(),
    'The rest of the brief is as it was:',
    rest.join('\n').trim(),
  ];
  return `${paragraphs.join('\n\n')}\n`;
}

export const RESTORED_NOTE =
  'Your worktree was lost and has been made again. Your latest changes, ignored files and whatever you installed or ' +
  'started may be gone, so look at `git status` and `git log` first.';
