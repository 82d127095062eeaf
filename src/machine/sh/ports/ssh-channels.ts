// The channels that `ssh -L` uses, opened through the control socket of the link's own ssh. They count as no session,
// and need nothing in the target. The formats are those of OpenSSH's PROTOCOL.mux ("proxy mode") and of RFC 4254.
import { EnvhopError, messageOf } from '../../../base/error.ts';
import { plainLine } from '../../../base/text.ts';
import type { Target } from '../../../hops/target.ts';
import type { Client } from '../../../link/client.ts';
import { LinkLostError } from '../../../link/errors.ts';
import { Connection, WINDOW_BYTES } from './connection.ts';
import { type Header, Multiplexer } from './multiplexer.ts';
import { Refusal } from './sockets.ts';

const MUX = { hello: 1, version: 4, askForProxy: 0x1000000f, proxyGranted: 0x8000000f };
const SSH = { open: 90, opened: 91, refused: 92, window: 93, data: 94, end: 96, close: 97, request: 98, failure: 100 };
const ADMINISTRATIVELY_PROHIBITED = 1;

const MAX_DATA = 32 << 10;
const MAX_MESSAGE = 256 << 10;
/** Its length, no padding, its type, its channel and the length of its data. */
const DATA_HEADER = 14;
/** ssh never frees a channel that was refused in this mode, and exits when it has 16,384. */
const MAX_REFUSALS = 4000;

type Field = number | string | Buffer;

export class SshChannels extends Multiplexer {
  /** Whether this ssh has the mode. */
  readonly isOffered: Promise<boolean>;
  /** The server's number for each channel that this side has not closed. */
  readonly #farIds = new Map<number, number>();
  #onOffer: ((isOffered: boolean) => void) | undefined;
  #refusals = 0;

  constructor(
    target: Target,
    private readonly control: Client,
  ) {
    super();
    this.isOffered = new Promise((resolve) => {
      this.#onOffer = resolve;
    });
    control.stdin.write(Buffer.concat([encode([MUX.hello, MUX.version]), encode([MUX.askForProxy, 0])]));
    void this.readMessages(control.stdout.rest())
      .then(() => '', messageOf)
      .then((words) => {
        this.#onOffer?.(false);
        this.fail(new LinkLostError(target, words));
        control.destroy();
      });
  }

  async connect(host: string, port: number): Promise<Connection> {
    if (this.#refusals >= MAX_REFUSALS) throw new Refusal('prohibited');
    return this.ask((id) =>
      this.#send(SSH.open, 'direct-tcpip', id, WINDOW_BYTES, MAX_DATA, host, port, '127.0.0.1', 0),
    );
  }

  protected readHeader(bytes: Buffer): Header | undefined {
    if (bytes.length < 6) return undefined;
    const length = 4 + bytes.readUInt32BE();
    if (length > MAX_MESSAGE) throw new EnvhopError('bad-reply', 'it sent a message that is too long');
    if (!this.#onOffer && bytes[5] === SSH.data) {
      if (bytes.length < DATA_HEADER) return undefined;
      return { length: DATA_HEADER, data: { id: bytes.readUInt32BE(6), length: length - DATA_HEADER } };
    }
    if (bytes.length < length) return undefined;
    if (this.#onOffer) this.#onGreeting(bytes.readUInt32BE(4));
    else this.#onMessage(bytes[5], bytes.readUInt32BE(6), bytes.subarray(10, length));
    return { length };
  }

  #onGreeting(type: number): void {
    if (type === MUX.hello) return;
    this.#onOffer?.(type === MUX.proxyGranted);
    this.#onOffer = undefined;
  }

  #onMessage(type: number | undefined, id: number, rest: Buffer): void {
    const connection = this.connections.get(id);
    if (type === SSH.opened) this.answer(id, this.#add(id, rest));
    else if (type === SSH.refused) this.answer(id, this.#refusal(rest));
    else if (type === SSH.window) connection?.onWindow(rest.readUInt32BE());
    else if (type === SSH.end) connection?.onEnd();
    // A server asks on any open channel whether its client is alive.
    else if (type === SSH.request && rest[4 + rest.readUInt32BE()]) this.#sendOn(id, SSH.failure);
    else if (type === SSH.close) {
      this.#close(id);
      connection?.onClose();
    }
  }

  #add(id: number, confirmation: Buffer): Connection {
    const window = confirmation.readUInt32BE(4);
    const connection = new Connection({
      window,
      // A server widens its window before half of it is used up.
      maxData: Math.max(1, Math.min(confirmation.readUInt32BE(8), MAX_DATA, window >>> 1)),
      smallestCharge: 1,
      data: (bytes) => this.#sendOn(id, SSH.data, bytes),
      widenWindow: (bytes) => this.#sendOn(id, SSH.window, bytes),
      end: () => this.#sendOn(id, SSH.end),
      close: () => this.#close(id),
    });
    this.#farIds.set(id, confirmation.readUInt32BE());
    this.connections.set(id, connection);
    return connection;
  }

  #refusal(failure: Buffer): Refusal {
    this.#refusals++;
    if (failure.readUInt32BE() === ADMINISTRATIVELY_PROHIBITED) return new Refusal('prohibited');
    const words = plainLine(failure.toString('utf8', 8, 8 + failure.readUInt32BE(4)));
    return new Refusal(/refused/i.test(words) ? 'refused' : 'other', words);
  }

  #close(id: number): void {
    this.#sendOn(id, SSH.close);
    this.#farIds.delete(id);
    this.connections.delete(id);
  }

  #sendOn(id: number, type: number, ...fields: Field[]): void {
    const farId = this.#farIds.get(id);
    if (farId !== undefined) this.#send(type, farId, ...fields);
  }

  #send(type: number, ...fields: Field[]): void {
    this.control.stdin.write(encode(fields, [0, type]));
  }
}

/** A message: its length, `start`, and the fields. A number takes four bytes, and text follows its own length. */
function encode(fields: readonly Field[], start: readonly number[] = []): Buffer {
  const parts = fields.flatMap((field) => {
    if (typeof field === 'number') return [uint32(field)];
    const bytes = typeof field === 'string' ? Buffer.from(field) : field;
    return [uint32(bytes.length), bytes];
  });
  const length = parts.reduce((sum, part) => sum + part.length, start.length);
  return Buffer.concat([uint32(length), Buffer.from(start), ...parts]);
}

function uint32(value: number): Buffer {
  const bytes = Buffer.allocUnsafe(4);
  bytes.writeUInt32BE(value);
  return bytes;
}
