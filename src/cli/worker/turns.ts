import { isatty } from 'node:tty';
import { checkBrief } from '../../workers/brief-check.ts';
import type { Coordinator } from '../../workers/coordinator.ts';
import { syncWorker } from '../../workers/delivery.ts';
import { readMessage } from '../../workers/formats/message.ts';
import { stopWorker } from '../../workers/retire.ts';
import type { Worker } from '../../workers/state/worker.ts';
import { giveOrder, type Order } from '../../workers/turns.ts';
import { type Command, wholeNumber } from '../command.ts';
import { untilSignal } from '../signals.ts';
import { asUsage, UsageError } from '../usage.ts';
import { type ChoiceFlags, choicesOf } from './choices.ts';
import { withWorker } from './coordinator.ts';
import { detach, USUAL_PATIENCE } from './detach.ts';
import { sharingLogin } from './shared-login.ts';

export interface TurnFlags {
  readonly patience: number;
  readonly detach?: true;
}

export const declareTurnFlags = (command: Command): Command =>
  command
    .option('-d, --detach', 'Return at once, and let the turn outlive this terminal')
    .option('--patience <seconds>', 'How long the model may be unreachable', wholeNumber(0), USUAL_PATIENCE);

/** Around any command that sends a turn. */
export function asTurn(work: (stop: AbortSignal) => Promise<number>): Promise<number> {
  // Node undoes what nohup did to SIGHUP. But nohup also takes both outputs off the terminal.
  return untilSignal((stop) => sharingLogin(() => work(stop)), { ignoresHangUp: !isatty(1) && !isatty(2) });
}

export function sendOrder(coordinator: Coordinator, worker: Worker, order: Order, flags: TurnFlags, stop: AbortSignal) {
  const { patience: patienceSeconds } = flags;
  stop.throwIfAborted();
  return flags.detach
    ? detach(coordinator, worker, { order, patienceSeconds })
    : giveOrder(coordinator, worker, order, { stop, patienceSeconds });
}

const orderFor = (profile: string, order: Order, flags: TurnFlags): Promise<number> =>
  asTurn((stop) =>
    withWorker(profile, (coordinator, worker) => sendOrder(coordinator, worker, order, flags, stop), stop),
  );

export const start = (profile: string, flags: TurnFlags & { fresh?: true }): Promise<number> =>
  orderFor(profile, { verb: 'start', fresh: flags.fresh ?? false }, flags);

export function brief(profile: string, file: string, flags: TurnFlags & ChoiceFlags): Promise<number> {
  const text = asUsage(() => readMessage(file));
  asUsage(() => checkBrief(text));
  return orderFor(profile, { verb: 'brief', text, choices: choicesOf(flags) }, flags);
}

export const say = (profile: string, text: string, flags: TurnFlags & ChoiceFlags): Promise<number> =>
  orderFor(profile, { verb: 'say', text: typedText(text), choices: choicesOf(flags) }, flags);

/** `-` stands for stdin. */
export function typedText(text: string): string {
  if (text.trim() === '') throw new UsageError('The text is empty.');
  return text === '-' ? asUsage(() => readMessage(text)) : text.replace(/\r\n?/g, '\n');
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
