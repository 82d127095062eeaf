import { EnvhopError } from '../../../base/error.ts';
import type { Connection } from './connection.ts';
import { Refusal } from './sockets.ts';

/** The start of a message. Data, if it has any, follows it. */
export interface Header {
  readonly length: number;
  readonly data?: { readonly id: number; readonly length: number };
}

const MAX_CONNECTIONS = 1000;

/** Many connections on one stream. A subclass knows the format of the messages. */
export abstract class Multiplexer {
  /** Why it is of no more use. */
  failure: EnvhopError | undefined;
  protected readonly connections = new Map<number, Connection>();
  readonly #asked = new Map<number, { resolve(answer: never): void; reject(error: Error): void }>();
  #lastId = 0;

  /** Rejects with a `Refusal` if the target says no. */
  abstract connect(host: string, port: number): Promise<Connection>;

  /** Acts on the message at the start of `bytes`. Returns nothing if more of it has to come first. */
  protected abstract readHeader(bytes: Buffer): Header | undefined;

  protected get isFull(): boolean {
    return this.connections.size + this.#asked.size >= MAX_CONNECTIONS;
  }

  /** Sends a request under a new id, and waits for `answer` to be called with it. */
  protected ask<Answer>(send: (id: number) => void): Promise<Answer> {
    return new Promise((resolve, reject) => {
      if (this.failure) throw this.failure;
      if (this.isFull) throw new Refusal('other', `${MAX_CONNECTIONS} connections are open there already`);
      this.#asked.set(++this.#lastId, { resolve, reject });
      send(this.#lastId);
    });
  }

  protected answer(id: number, outcome: unknown): void {
    const asked = this.#asked.get(id);
    if (!asked) throw new EnvhopError('bad-reply', 'it answered what nobody had asked');
    this.#asked.delete(id);
    if (outcome instanceof Error) asked.reject(outcome);
    else asked.resolve(outcome as never);
  }

  /** Reads until the stream ends. Data is passed on as it comes, and is never copied. */
  protected async readMessages(chunks: AsyncIterable<Buffer>): Promise<void> {
    let held: Buffer | undefined;
    let [id, missing] = [0, 0];
    for await (const chunk of chunks) {
      let bytes = held ? Buffer.concat([held, chunk]) : chunk;
      while (bytes.length > 0) {
        if (missing > 0) {
          const piece = bytes.subarray(0, missing);
          this.connections.get(id)?.onData(piece);
          missing -= piece.length;
          bytes = bytes.subarray(piece.length);
          continue;
        }
        const header = this.readHeader(bytes);
        if (!header) break;
        if (header.data) ({ id, length: missing } = header.data);
        bytes = bytes.subarray(header.length);
      }
      held = bytes.length > 0 ? bytes : undefined;
    }
  }

  protected fail(failure: EnvhopError): void {
    this.failure ??= failure;
    for (const { reject } of this.#asked.values()) reject(this.failure);
    for (const connection of this.connections.values()) connection.destroy(this.failure);
    this.#asked.clear();
    this.connections.clear();
  }
}
