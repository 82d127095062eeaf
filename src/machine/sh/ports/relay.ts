// A relay is one process in a target that opens sockets there, and carries them all on its standard streams.
// start-relay.sh describes what is said on those.
import type { Duplex } from 'node:stream';
import { EnvhopError, messageOf } from '../../../base/error.ts';
import { newNonce } from '../../../base/nonce.ts';
import { tailOf } from '../../../base/reader.ts';
import { lastLine, plainLine } from '../../../base/text.ts';
import { dropError } from '../../../base/trace.ts';
import { LinkLostError } from '../../../link/errors.ts';
import type { Link } from '../../../link/link.ts';
import type { SideStream } from '../../../link/stream.ts';
import { Connection, WINDOW_BYTES } from './connection.ts';
import { type Header, Multiplexer } from './multiplexer.ts';
import { OwnStreams } from './own-streams.ts';
import PERL_RELAY from './relay.pl' with { type: 'text' };
import PYTHON_RELAY from './relay.py' with { type: 'text' };
import SH_RELAY from './relay.sh';
import { Refusal, type Sockets } from './sockets.ts';
import START_RELAY from './start-relay.sh';

const MAX_LINE = 1024;
const MAX_DATA = 256 << 10;
/** The relay in sh keeps each message in a file until it is passed on. */
const SMALLEST_CHARGE = 4096;
const NO_TOOL = 127;

/** The process id and name of each target's last relay, if its link was cut. It may live on, and hold its ports. */
const leftBehind = new Map<string, [pid: string, name: string]>();

export class Relay extends Multiplexer implements Sockets {
  readonly ended: Promise<EnvhopError>;
  readonly #listeners = new Map<number, (connection: Duplex) => void>();
  readonly #ownStreams: OwnStreams;
  #onReady = () => {};
  #pid = '';

  static async start(link: Link): Promise<Relay> {
    const name = `envhop-relay-${newNonce().slice(0, 12)}`;
    const { scratch } = (await link.open()).facts;
    const [oldPid = '', oldName = ''] = leftBehind.get(link.target.id) ?? [];
    const args = [name, scratch, `${WINDOW_BYTES}`, oldPid, oldName, PERL_RELAY, PYTHON_RELAY, SH_RELAY.text];
    const relay = new Relay(link, await link.stream(START_RELAY, args, { lasting: true }), name);
    const ready = new Promise<void>((resolve) => {
      relay.#onReady = resolve;
    });
    const failure = await Promise.race([ready, relay.ended]);
    if (failure) throw failure;
    leftBehind.delete(link.target.id);
    return relay;
  }

  private constructor(
    private readonly link: Link,
    private readonly stream: SideStream,
    private readonly name: string,
  ) {
    super();
    this.#ownStreams = new OwnStreams(link);
    link.onClose(stream.destroy);
    this.ended = this.#run().then((failure) => {
      this.fail(failure);
      stream.destroy();
      return failure;
    });
  }

  connect(host: string, port: number): Promise<Connection> {
    return this.ask((id) => this.#say('open', id, port, host));
  }

  async listen(address: string, port: number, onConnection: (connection: Duplex) => void): Promise<() => void> {
    let listener = 0;
    const stop = () => this.#listeners.delete(listener) && this.#say('close', listener);
    await this.ask((id) => {
      listener = id;
      this.#listeners.set(id, onConnection);
      this.#say('listen', id, port, address);
    });
    return stop;
  }

  protected readHeader(bytes: Buffer): Header | undefined {
    const end = bytes.subarray(0, MAX_LINE).indexOf('\n');
    if (end < 0 && bytes.length < MAX_LINE) return undefined;
    const [, word, id, number, text = ''] =
      /^(\w+) (\d{1,10}) (\d{1,10}) ?(.*)$/s.exec(bytes.toString('utf8', 0, end)) ?? [];
    if (!word) throw new EnvhopError('bad-reply', 'it sent a malformed message');
    if (word !== 'data') {
      this.#onMessage(word, Number(id), Number(number), text);
      return { length: end + 1 };
    }
    const connection = this.connections.get(Number(id));
    if (connection) this.#ownStreams.count(Number(id), connection, Number(number));
    return { length: end + 1, data: { id: Number(id), length: Number(number) } };
  }

  #onMessage(word: string, id: number, number: number, text: string): void {
    const connection = this.connections.get(id);
    if (word === 'window') connection?.onWindow(number);
    else if (word === 'end') connection?.onEnd();
    else if (word === 'cannot_end') connection?.closeWhenSilent();
    else if (word === 'moved') this.#ownStreams.takeOver(id);
    else if (word === 'opened') this.answer(id, this.#listeners.has(id) || this.#add(id));
    else if (word === 'accepted') this.#accept(id, number);
    else if (word === 'failed') {
      this.#listeners.delete(id);
      this.answer(
        id,
        text === 'refused' || text === 'taken' ? new Refusal(text) : new Refusal('other', plainLine(text)),
      );
    } else if (word === 'close') {
      this.connections.delete(id);
      this.#ownStreams.afterLastByte(id, () => connection?.onClose());
    } else if (word === 'ready') {
      this.#pid = `${number}`;
      this.#ownStreams.folder = text;
      this.#onReady();
    }
  }

  #accept(id: number, listener: number): void {
    const onConnection = this.#listeners.get(listener);
    if (this.connections.has(id)) throw new EnvhopError('bad-reply', 'it gave two connections the same number');
    if (onConnection && !this.isFull) onConnection(this.#add(id));
    else this.#say('close', id);
  }

  #add(id: number): Connection {
    const connection = new Connection({
      window: WINDOW_BYTES,
      maxData: MAX_DATA,
      smallestCharge: SMALLEST_CHARGE,
      data: (bytes) => this.stream.stdin.write(Buffer.concat([Buffer.from(`data ${id} ${bytes.length}\n`), bytes])),
      widenWindow: (bytes) => this.#say('window', id, bytes),
      end: () => this.#say('end', id),
      close: () => this.connections.delete(id) && this.#say('close', id),
    });
    this.connections.set(id, connection);
    return connection;
  }

  #say(word: string, id: number, number = 0, text = ''): void {
    this.stream.stdin.write(`${word} ${id} ${number} ${text}\n`);
  }

  async #run(): Promise<EnvhopError> {
    const { stream, link } = this;
    const lastWords = tailOf(stream.stderr).catch(dropError('reading a relay'));
    try {
      await this.readMessages(stream.stdout.rest());
      const status = await stream.status;
      return this.#pid ? this.#stopped(`with status ${status}`) : this.#notStarted(status, (await lastWords) ?? '');
    } catch (error) {
      if (!(error instanceof LinkLostError)) return this.#stopped(`because ${messageOf(error)}`);
      if (this.#pid) leftBehind.set(link.target.id, [this.#pid, this.name]);
      return error;
    }
  }

  #stopped(how: string): EnvhopError {
    return new EnvhopError('link-lost', `The relay in ${this.link.target.id} stopped ${how}. Try again.`);
  }

  #notStarted(status: number, lastWords: string): EnvhopError {
    const cannot = `Cannot use a port in ${this.link.target.id}`;
    if (status !== NO_TOOL) return new EnvhopError('failed', `${cannot}: ${lastLine(lastWords)}.`);
    const advice =
      "Install perl or python3 there. BusyBox's nc or bash will also do, given a writable /tmp or /dev/shm.";
    return new EnvhopError('missing-program', `${cannot}: it has no program that can open a socket. ${advice}`);
  }
}
