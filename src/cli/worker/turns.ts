import { readMessage } from '../../workers/formats/message.ts';
import { stopWorker } from '../../workers/retire.ts';
import { briefWorker, startWorker, syncWorker } from '../../workers/turns.ts';
import { untilSignal } from '../signals.ts';
import { asUsage } from '../usage.ts';
import { withWorker } from './coordinator.ts';

export function start(profile: string, options: { fresh?: true; patience: number }): Promise<number> {
  const { fresh = false, patience: patienceSeconds } = options;
  return withWorker(profile, (coordinator, worker) =>
    untilSignal((stop) => startWorker(coordinator, worker, fresh, { stop, patienceSeconds })),
  );
}

export function brief(
  profile: string,
  file: string,
  { patience: patienceSeconds }: { patience: number },
): Promise<number> {
  const message = asUsage(() => readMessage(file));
  return withWorker(profile, (coordinator, worker) =>
    untilSignal((stop) => briefWorker(coordinator, worker, message, { stop, patienceSeconds })),
  );
}

export function stop(profile: string): Promise<number> {
  return withWorker(profile, async (coordinator, worker) => {
    const stopped = await stopWorker(coordinator, worker);
    console.log(
      stopped ? `Stopped the turn of ${profile}. Its session and its files are kept.` : `${profile} is not in a turn.`,
    );
    return 0;
  });
}

export function sync(profile: string): Promise<number> {
  return withWorker(profile, (coordinator, worker) => syncWorker(coordinator, worker).then(() => 0));
}
