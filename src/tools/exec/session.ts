import pLimit from 'p-limit';
import { EnvhopError } from '../../base/error.ts';
import { dropError } from '../../base/trace.ts';
import type { Target } from '../../hops/target.ts';
import type { Job } from '../../machine/jobs.ts';
import { HopError, LinkLostError, type Machine } from '../../machine/machine.ts';
import { throughOutages } from '../../machine/outages.ts';
import { readOutput } from './output.ts';

export interface Waiting {
  readonly ms: number;
  readonly signal: AbortSignal;
  /** Tells whoever waits what the wait is for. */
  note(message: string): void;
  /** How much output to show, if it shares a result with that of other commands. */
  readonly maxText?: number;
}

const CTRL_C = '\x03';
/** Many programs take a second Ctrl-C as "at once". One that outlives that too will never listen. */
const MOST_INTERRUPTS = 2;
/** A cancelled command is still ended if its link comes back within this time. */
const END_WITHIN_MS = 10 * 60_000;
const NOT_FOUND = 127;
const SECRET_PROMPT = /\b(password|passphrase|passcode|verification code)\b[^\n]{0,200}: ?$/i;

/** A command, and how much of its output has been shown. */
export class Session {
  /** Some of its output was left out of a result, so its files are worth keeping. */
  cut = false;
  shown = 0;
  #interrupts = 0;
  /** So that two calls never show the same bytes. */
  readonly #oneAtATime = pLimit(1);

  constructor(
    readonly id: number,
    private readonly machine: Machine,
    readonly job: Job,
    private readonly onTerminal: boolean,
    /** Its command, as one short line. */
    readonly label: string,
  ) {}

  get target(): Target {
    return this.machine.target;
  }

  async type(chars: string): Promise<void> {
    if (this.job.state.exit !== undefined) return;
    if (this.onTerminal) return this.job.write(Buffer.from(chars));
    if (chars === CTRL_C) return this.#interrupts++ < MOST_INTERRUPTS ? this.job.interrupt() : this.job.end();
    throw new EnvhopError(
      'invalid-input',
      'This command has no terminal, so it takes only Ctrl-C (\\u0003). Start it with tty to type.',
    );
  }

  /** Waits for the command's end, and returns its state and what it has printed since the last time. */
  async follow({ ms, signal, note, maxText }: Waiting): Promise<{ exit: number | undefined; text: string }> {
    let text = '';
    const read = async () => {
      text += await this.#oneAtATime(() => this.#readOn(signal, maxText));
      return text !== '';
    };
    try {
      const exit = await this.job.follow({ read, ms, signal, onOutage: () => note('link lost, reconnecting') });
      return { exit, text };
    } catch (error) {
      if (!(error instanceof EnvhopError && (error.retryable || error instanceof HopError))) throw error;
      const reason = error instanceof HopError ? ` (${error.explanation.cause})` : '';
      const isLink = error instanceof HopError || error instanceof LinkLostError;
      const cause = isLink ? `Lost the link to ${this.target.id}${reason}` : `${this.target.id} is too busy to answer`;
      throw new EnvhopError(
        error.code,
        `${cause}, so the command's outcome is unknown. It may still be running: ` +
          `do not repeat it. write_stdin with session_id ${this.id} reconnects and goes on with its output.`,
        { cause: error },
      );
    }
  }

  /** What may explain a result. */
  async hint(exit: number | undefined, text: string): Promise<string | undefined> {
    if (this.#interrupts === MOST_INTERRUPTS && exit === undefined) return '[One more Ctrl-C ends it by force.]';
    if (exit === undefined && this.onTerminal && SECRET_PROMPT.test(text.slice(-300))) {
      return '[It waits for a secret, and the person does not see this terminal. Never guess: ask them, or send Ctrl-C.]';
    }
    if (exit !== NOT_FOUND || this.machine.failure) return undefined;
    const login = await this.machine.loginEnvironment().catch(dropError('explaining a missing program'));
    return login?.problem && `[${login.problem}]`;
  }

  /** Returns whether it was ended. */
  endUnlessDetached(): Promise<boolean> {
    const deadline = performance.now() + END_WITHIN_MS;
    const end = async () => {
      if (await this.job.isDetached()) return false;
      await this.job.end();
      return true;
    };
    return throughOutages(end, { deadline: () => deadline });
  }

  async #readOn(signal: AbortSignal, maxText: number | undefined): Promise<string> {
    const output = await readOutput(this.job, this.shown, this.onTerminal, undefined, maxText);
    signal.throwIfAborted();
    this.shown = output.next;
    this.cut ||= output.cut;
    return output.text;
  }
}
