import type { Writable } from 'node:stream';
import pLimit from 'p-limit';
import type { ServerChannel } from 'ssh2';
import { forgetSentPieces } from './ssh2-internals.ts';

/** A channel's stdout and stderr. They share one window, and ssh2 lets only one piece wait for it. */
export class Output {
  readonly #turns = pLimit(1);
  #stopWaiting = () => {};

  constructor(
    private readonly channel: ServerChannel,
    private readonly closed: AbortSignal,
  ) {
    closed.addEventListener('abort', () => this.#stopWaiting());
  }

  /** Each resolves when the client has room for more. */
  readonly toStdout = (bytes: Buffer): Promise<void> => this.#write(this.channel, bytes);
  readonly toStderr = (bytes: Buffer): Promise<void> => this.#write(this.channel.stderr, bytes);

  #write(stream: Writable, bytes: Buffer): Promise<void> {
    return this.#turns(async () => {
      if (this.closed.aborted) return;
      await new Promise<void>((resolve) => {
        this.#stopWaiting = resolve;
        stream.write(bytes, () => resolve());
      });
      forgetSentPieces(this.channel);
    });
  }
}
