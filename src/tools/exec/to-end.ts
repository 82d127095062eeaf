import { setTimeout as sleep } from 'node:timers/promises';
import { dropError } from '../../base/trace.ts';
import { readOutput } from './output.ts';
import type { Session, Waiting } from './session.ts';
import type { Sessions } from './sessions.ts';

const PREVIEW_MS = 500;
const PREVIEW_CHARACTERS = 30_000;

interface Options extends Waiting {
  /** Gets the end of the output so far, while the command runs. */
  preview(output: string): unknown;
}

/** For an agent whose shell tool cannot come back to a command: it is ended when the time is up or the call fails. */
export async function followToEnd(sessions: Sessions, session: Session, options: Options): Promise<string> {
  const over = new AbortController();
  showOutput(session, options, over.signal).catch(dropError('showing the output of a running command'));
  try {
    const result = await sessions.report(session, options);
    return result.replace(
      /^running.*/,
      `ended at its time-out of ${options.ms} ms. Give a longer one if it needs more.`,
    );
  } finally {
    over.abort();
    if (session.job.state.exit === undefined) sessions.cancel(session).catch(dropError('ending a command'));
  }
}

async function showOutput({ job }: Session, { preview }: Options, over: AbortSignal): Promise<void> {
  let [offset, shown] = [0, ''];
  while (await sleep(PREVIEW_MS, true, { signal: over }).catch(() => false)) {
    const output = await readOutput(job, offset, false).catch(dropError('reading a running command'));
    if (!output?.text || over.aborted) continue;
    [offset, shown] = [output.next, (shown + output.text).slice(-PREVIEW_CHARACTERS)];
    await preview(shown);
  }
}
