import { newNonce } from '../base/nonce.ts';
import { withArguments } from '../base/quote.ts';
import type { Script } from '../base/script.ts';
import { dropError, isTracing, trace } from '../base/trace.ts';
import type { Target } from '../hops/target.ts';
import type { Channel } from './dial.ts';
import { LinkLostError } from './errors.ts';

export interface Reply {
  readonly status: number;
  readonly stdout: Buffer;
  readonly stderr: string;
}

const MAX_REPLY = 16 << 20;
const MAX_NOTICE = 1 << 20;
/** Requests are short by design, so one that takes this long means a frozen link. */
const REPLY_SECONDS = 60;
const CLOSE_MS = 2000;
/** srun passes its input on in pieces of this size. */
const PIECE_BYTES = 1024;

/** The live `sh` of a target. Requests are written at once and answered in order. */
export class Shell {
  /** Settles with the reason when the shell is gone. */
  readonly lost: Promise<LinkLostError>;
  /** What the shell's stderr carries between two of these is a notice, which no request asked for. */
  readonly noticeMark = newNonce();
  onNotice: (notice: Buffer) => void = () => {};
  readonly #channel: Channel;
  #queue: Promise<unknown> = Promise.resolve();
  #fault: string | undefined;
  readonly #delaysWrites: boolean;

  constructor(
    private readonly target: Target,
    channel: Channel,
  ) {
    this.#channel = channel;
    this.#delaysWrites = target.hops.some((hop) => hop.delaysWrites);
    for (const reader of [channel.stdout, channel.stderr]) reader.onPartial = () => this.expectMore();
    this.lost = this.#readNotices().then((words) => new LinkLostError(target, this.#fault ?? words));
  }

  /** Runs a short script of envhop's own, in a subshell with no stdin. Never a command from a person or a model. */
  run(script: Script, args: readonly string[] = [], seconds = REPLY_SECONDS): Promise<Reply> {
    const body = `{ ${withArguments(script, args)}; } 2>&1 >&3 3>&- 8>&- 9>&- </dev/null`;
    return this.#request(`{ said=$(${body}); } 3>&1`, seconds, script);
  }

  /**
   * Runs a script in the live shell itself, which keeps its variables, its children and descriptors 8 and 9.
   * The script must not read stdin, exit, or let a special builtin fail. What it leaves in `said` is its stderr.
   */
  runInPlace(script: Script, args: readonly string[] = [], seconds = REPLY_SECONDS): Promise<Reply> {
    return this.#request(`said=; ${withArguments(script, args)}`, seconds, script);
  }

  /** One round trip, for which the target starts no process. */
  async ping(seconds = REPLY_SECONDS): Promise<void> {
    await this.#request('said=', seconds);
  }

  /** Where a hop waits for an acknowledgement before it sends more, an empty line carries one. */
  expectMore(): void {
    if (this.#delaysWrites) this.#channel.stdin.write('\n');
  }

  /** Lets the shell run its exit trap, then makes sure that it is gone. */
  async close(): Promise<void> {
    const timer = setTimeout(() => this.#channel.destroy(), CLOSE_MS);
    this.#channel.stdin.end();
    await this.#channel.ended;
    clearTimeout(timer);
    this.#channel.destroy();
  }

  #request(command: string, seconds: number, script?: Script): Promise<Reply> {
    const nonce = newNonce();
    const line = `${command}; printf '${nonce}%s %s${nonce}' "$?" "$said"\n`;
    // The answer to a ping acknowledges the first piece of a long request, so that the others follow at once.
    if (this.#delaysWrites && Buffer.byteLength(line) > PIECE_BYTES) {
      this.ping(seconds).catch(dropError('pinging ahead'));
    }
    this.#channel.stdin.write(line);
    const reply = this.#queue.then(() => this.#readReply(nonce, seconds));
    this.#queue = Promise.allSettled([reply]);
    if (script && isTracing()) void this.#trace(script.name, reply);
    return reply;
  }

  async #trace(script: string, reply: Promise<Reply>): Promise<void> {
    const started = performance.now();
    const [outcome] = await Promise.allSettled([reply]);
    const status = outcome.status === 'fulfilled' ? outcome.value.status : 'none';
    trace('request', { target: this.target.id, script, status, ms: Number((performance.now() - started).toFixed(1)) });
  }

  async #readReply(nonce: string, seconds: number): Promise<Reply> {
    const timer = setTimeout(() => this.abandon(`no answer for ${seconds} s`), seconds * 1000);
    try {
      const stdout = await this.#channel.stdout.until(nonce, MAX_REPLY);
      const trailer = await this.#channel.stdout.until(nonce, MAX_REPLY);
      const [, status, stderr = ''] = /^(\d{1,3}) (.*)$/s.exec(trailer?.toString() ?? '') ?? [];
      if (stdout && status) return { status: Number(status), stdout, stderr };
      if (trailer) this.abandon('it sent a malformed reply');
    } catch {
      this.abandon(`it sent a reply of over ${MAX_REPLY >> 20} MB`);
    } finally {
      clearTimeout(timer);
    }
    await this.close();
    throw await this.lost;
  }

  /** Returns the last words on stderr, once it has ended. */
  async #readNotices(): Promise<string> {
    const { stderr } = this.#channel;
    try {
      while (await stderr.until(this.noticeMark, MAX_NOTICE)) {
        const notice = await stderr.until(this.noticeMark, MAX_NOTICE);
        if (!notice) return '';
        this.onNotice(notice);
      }
    } catch {
      this.abandon('it flooded its stderr');
    }
    return stderr.heldText.slice(-4096);
  }

  /** Ends the link at once, for this reason. */
  abandon(fault: string): void {
    this.#fault ??= fault;
    this.#channel.destroy();
  }
}
