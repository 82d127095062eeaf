import type { Duplex } from 'node:stream';
import type { EnvhopError } from '../../../base/error.ts';

/** A way to open sockets in a target. Both calls reject with a `Refusal` if the target says no. */
export interface Sockets {
  connect(host: string, port: number): Promise<Duplex>;
  /** Returns the function that stops it. */
  listen(address: string, port: number, onConnection: (connection: Duplex) => void): Promise<() => void>;
  /** Settles with the reason when all of its sockets are gone. */
  readonly ended: Promise<EnvhopError>;
}

/** A target's no, before it is put in words that name the address. */
export class Refusal extends Error {
  constructor(
    readonly kind: 'refused' | 'taken' | 'prohibited' | 'other',
    words: string = kind,
  ) {
    super(words);
  }
}
