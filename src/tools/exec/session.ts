import { EnvhopError } from '../../base/error.ts';
import type { Target } from '../../hops/target.ts';
import type { Job } from '../../machine/jobs.ts';
import { HopError, LinkLostError } from '../../machine/machine.ts';
import { throughOutages } from '../../machine/outages.ts';
import { type Output, readOutput } from './output.ts';

export interface Waiting {
  readonly ms: number;
  readonly signal: AbortSignal;
  /** Tells whoever waits what the wait is for. */
  note(message: string): void;
}

const CTRL_C = '\x03';
/** A cancelled command is still ended if its link comes back within this time. */
const END_WITHIN_MS = 10 * 60_000;

/** A command, and how much of its output has been shown. */
export class Session {
  /** Some of its output was left out of a result, so its files are worth keeping. */
  cut = false;
  shown = 0;
  #turn: Promise<unknown> = Promise.resolve();

  constructor(
    readonly id: number,
    readonly target: Target,
    readonly job: Job,
    private readonly onTerminal: boolean,
    /** Its command, as one short line. */
    readonly label: string,
  ) {}

  async type(chars: string): Promise<void> {
    if (this.job.state.exit !== undefined) return;
    if (this.onTerminal) return this.job.write(Buffer.from(chars));
    if (chars === CTRL_C) return this.job.interrupt();
    throw new EnvhopError(
      'This command has no terminal, so it takes only Ctrl-C (\\u0003). Start it with tty to type.',
    );
  }

  /** Waits for the command's end, and returns its state and what it has printed since the last time. */
  async follow({ ms, signal, note }: Waiting): Promise<{ exit: number | undefined; text: string }> {
    const deadline = performance.now() + ms;
    const attempt = async () => {
      await this.job.wait(deadline - performance.now(), signal);
      // Taken first: the output is then at least as new as the state.
      const { exit } = this.job.state;
      return { exit, text: (await this.#readOn(signal)).text };
    };
    const onOutage = () => note('link lost, reconnecting');
    return throughOutages(attempt, { deadline: () => deadline, signal, onOutage }).catch((error: unknown) => {
      if (!(error instanceof LinkLostError || error instanceof HopError)) throw error;
      const reason = error instanceof HopError ? ` (${error.explanation.cause})` : '';
      throw new EnvhopError(
        `Lost the link to ${this.target.id}${reason}, so the command's outcome is unknown. It may still be running: ` +
          `do not repeat it. write_stdin with session_id ${this.id} reconnects and goes on with its output.`,
      );
    });
  }

  async end(): Promise<void> {
    const deadline = performance.now() + END_WITHIN_MS;
    await throughOutages(() => this.job.end(), { deadline: () => deadline });
  }

  /** One read at a time, so that two calls never show the same bytes. */
  #readOn(signal: AbortSignal): Promise<Output> {
    const read = this.#turn.then(async () => {
      const output = await readOutput(this.job, this.shown, this.onTerminal);
      signal.throwIfAborted();
      this.shown = output.next;
      this.cut ||= output.cut;
      return output;
    });
    this.#turn = read.catch(() => {});
    return read;
  }
}
