import { EnvhopError } from '../base/error.ts';
import { plainLine } from '../base/text.ts';
import type { Run, SilentRun } from './control-client.ts';
import type { ThreadStatus } from './control-protocol.ts';

interface Wanted {
  /** A thread's id, or its start or end. */
  readonly id: string | undefined;
  /** Where the person is. */
  readonly cwd: string;
}

/** Returns the running thread that the person means, and throws if they could mean another. */
export function chooseThread(
  { runs, silent }: { runs: readonly Run[]; silent: readonly SilentRun[] },
  { id, cwd }: Wanted,
): { run: Run; thread: ThreadStatus } {
  // An envhop in this folder is the one that is meant, even while it has no conversation.
  const here = id ? [] : runs.filter((run) => run.cwd === cwd && run.client !== 'forward');
  const all = (here.length > 0 ? here : runs).flatMap((run) => run.threads.map((thread) => ({ run, thread })));
  const exact = all.filter(({ thread }) => thread.id === id);
  const fitting = all.filter(({ thread }) =>
    id ? thread.id.startsWith(id) || thread.id.endsWith(id) : !thread.parent,
  );

  const unheard = silent.find((run) => exact.length === 0 && (here.length === 0 || (run.cwd ?? cwd) === cwd));
  if (unheard) {
    const advice = "Its thread could be the one that you mean. Resume it, or give --thread another thread's whole id.";
    throw new EnvhopError('busy', `Nothing moved. ${unheard.problem} ${advice}`);
  }
  const [only, second] = exact.length > 0 ? exact : fitting;
  if (only && !second) return only;
  const ids = fitting.map(({ thread }) => plainLine(thread.id)).join(', ');
  if (only) throw new EnvhopError('invalid-input', `Several threads could be meant (${ids}). Name one with --thread.`);
  const none = here.length > 0 ? 'The envhop in this folder has no conversation yet' : 'No conversation is running';
  const missing = id ? `No running thread has the id ${plainLine(id)}` : none;
  throw new EnvhopError('not-found', `${missing}. See \`envhop status\`.`);
}
