import { dropError } from '../../../base/trace.ts';
import type { Link } from '../../../link/link.ts';
import { endStream, type SideStream } from '../../../link/stream.ts';
import type { Connection } from './connection.ts';
import OWN_STREAM from './own-stream.sh';

const HEAVY_BYTES = 2 << 20;
/** Each is an ssh session, of which a server allows ten. */
const MAX_STREAMS = 2;

interface Heavy {
  readonly connection: Connection;
  readonly stream: Promise<SideStream | undefined>;
  /** Once the relay has let go: settles when all of the stream has been read. */
  lastByte?: Promise<void>;
}

/** The relay in sh starts three programs for each piece that it sends. So a heavy download moves to a stream of its own. */
export class OwnStreams {
  /** Where the relay keeps its files. Empty for a relay in another language, which needs none of this. */
  folder = '';
  readonly #received = new WeakMap<Connection, number>();
  readonly #heavy = new Map<number, Heavy>();

  constructor(private readonly link: Link) {}

  count(id: number, connection: Connection, bytes: number): void {
    if (!this.folder || this.#heavy.has(id)) return;
    const received = (this.#received.get(connection) ?? 0) + bytes;
    this.#received.set(connection, received);
    if (received < HEAVY_BYTES || this.#heavy.size >= MAX_STREAMS) return;
    this.#heavy.set(id, { connection, stream: this.#open(id, connection) });
  }

  /** The relay has sent its last piece of this connection. */
  takeOver(id: number): void {
    const heavy = this.#heavy.get(id);
    if (heavy) heavy.lastByte ??= readRest(heavy).catch((error: Error) => void heavy.connection.destroy(error));
  }

  afterLastByte(id: number, then: () => void): void {
    const lastByte = this.#heavy.get(id)?.lastByte;
    if (lastByte) void lastByte.then(then);
    else then();
  }

  async #open(id: number, connection: Connection): Promise<SideStream | undefined> {
    const closed = new Promise((resolve) => connection.once('close', resolve));
    // Without a session to spare it stays on the relay, and nobody has to log in again.
    const stream = await this.link
      .stream(OWN_STREAM, [`${this.folder}/${id}`], { inBackground: true })
      .catch(dropError('opening a stream for a download'));
    stream?.stderr.resume();
    void closed.then(() => {
      this.#heavy.delete(id);
      if (stream) endStream(stream);
    });
    return stream;
  }
}

async function readRest({ connection, stream: opening }: Heavy): Promise<void> {
  const stream = await opening;
  if (stream) await connection.readRestFrom(stream.stdout.rest());
  if ((await stream?.status) === 0) connection.onEnd();
  else connection.onClose();
}
