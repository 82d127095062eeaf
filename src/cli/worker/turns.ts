import { readMessage } from '../../workers/formats/message.ts';
import { stopWorker } from '../../workers/retire.ts';
import { briefWorker, startWorker, syncWorker } from '../../workers/turns.ts';
import { untilSignal } from '../signals.ts';
import { asUsage, UsageError } from '../usage.ts';
import { readVerb, withWorker } from './arguments.ts';

export const PATIENCE_SECONDS = 30;
const PATIENCE = { patience: { type: 'string', default: String(PATIENCE_SECONDS) } } as const;

export function start(args: string[]): Promise<number> {
  const { values, profile } = readVerb('start PROFILE', args, { ...PATIENCE, fresh: { type: 'boolean' } });
  const patienceSeconds = readSeconds(values.patience);
  return withWorker(profile, (coordinator, worker) =>
    untilSignal((stop) => startWorker(coordinator, worker, values.fresh ?? false, { stop, patienceSeconds })),
  );
}

export function brief(args: string[]): Promise<number> {
  const { values, profile, rest } = readVerb('brief PROFILE FILE', args, PATIENCE);
  const patienceSeconds = readSeconds(values.patience);
  const message = asUsage(() => readMessage(rest.join()));
  return withWorker(profile, (coordinator, worker) =>
    untilSignal((stop) => briefWorker(coordinator, worker, message, { stop, patienceSeconds })),
  );
}

export function stop(args: string[]): Promise<number> {
  const { profile } = readVerb('stop PROFILE', args, {});
  return withWorker(profile, async (coordinator, worker) => {
    const stopped = await stopWorker(coordinator, worker);
    console.log(
      stopped ? `Stopped the turn of ${profile}. Its session and its files are kept.` : `${profile} is not in a turn.`,
    );
    return 0;
  });
}

export function sync(args: string[]): Promise<number> {
  return withWorker(readVerb('sync PROFILE', args, {}).profile, (coordinator, worker) =>
    syncWorker(coordinator, worker).then(() => 0),
  );
}

function readSeconds(text: string): number {
  if (!/^\d+$/.test(text)) throw new UsageError('--patience takes a whole number of seconds.');
  return Number(text);
}
