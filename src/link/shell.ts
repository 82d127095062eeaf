import type { Target } from '../target/target.ts';
import { type Channel, newNonce } from './dial.ts';
import { LinkLostError } from './errors.ts';
import { withArguments } from './quote.ts';
import { tailOf } from './reader.ts';

export interface Reply {
  readonly status: number;
  readonly stdout: Buffer;
  readonly stderr: string;
}

const MAX_REPLY = 16 << 20;
/** Requests are short by design, so one that takes this long means a frozen link. */
const REPLY_SECONDS = 60;
const CLOSE_MS = 2000;

/** The live `sh` of a target. Requests are written at once and answered in order. */
export class Shell {
  /** Settles with the reason when the shell is gone. */
  readonly lost: Promise<LinkLostError>;
  readonly #channel: Channel;
  #queue: Promise<unknown> = Promise.resolve();
  #fault: string | undefined;

  constructor(target: Target, channel: Channel) {
    this.#channel = channel;
    this.lost = tailOf(channel.stderr.rest()).then((words) => new LinkLostError(target, this.#fault ?? words));
  }

  /** Runs a short script of envhop's own, in a subshell with no stdin. Never a command from a person or a model. */
  run(script: string, args: readonly string[] = []): Promise<Reply> {
    const nonce = newNonce();
    const body = `{ ${withArguments(script, args)}; } 2>&1 >&3 3>&- </dev/null`;
    this.#channel.stdin.write(`{ said=$(${body}); } 3>&1; printf '${nonce}%s %s${nonce}' "$?" "$said"\n`);
    const reply = this.#queue.then(() => this.#readReply(nonce));
    this.#queue = reply.catch(() => {});
    return reply;
  }

  /** Lets the shell run its exit trap, then makes sure that it is gone. */
  async close(): Promise<void> {
    const timer = setTimeout(() => this.#channel.destroy(), CLOSE_MS);
    this.#channel.stdin.end();
    await this.#channel.ended;
    clearTimeout(timer);
    this.#channel.destroy();
  }

  async #readReply(nonce: string): Promise<Reply> {
    const timer = setTimeout(() => this.#abandon(`no answer for ${REPLY_SECONDS} s`), REPLY_SECONDS * 1000);
    try {
      const stdout = await this.#channel.stdout.until(nonce, MAX_REPLY);
      const trailer = await this.#channel.stdout.until(nonce, MAX_REPLY);
      const [, status, stderr = ''] = /^(\d{1,3}) (.*)$/s.exec(trailer?.toString() ?? '') ?? [];
      if (stdout && status) return { status: Number(status), stdout, stderr };
      if (trailer) this.#abandon('it sent a malformed reply');
    } catch {
      this.#abandon(`it sent a reply of over ${MAX_REPLY >> 20} MB`);
    } finally {
      clearTimeout(timer);
    }
    await this.close();
    throw await this.lost;
  }

  #abandon(fault: string): void {
    this.#fault ??= fault;
    this.#channel.destroy();
  }
}
