// SFTP for a target that has no server of its own for it.
import pLimit from 'p-limit';
import ssh2, { type Attributes, type SFTPWrapper } from 'ssh2';
import { EnvhopError, hasCode, messageOf } from '../base/error.ts';
import { dropError } from '../base/trace.ts';
import { type FolderEntry, InPlaceFiles, type OpenFile, type OpenFlag } from '../machine/in-place-files.ts';
import { whenAborted } from './command.ts';
import type { Host } from './host.ts';
import { longName } from './long-name.ts';

const { OPEN_MODE, STATUS_CODE } = ssh2.utils.sftp;

const FLAGS: readonly (readonly [number, OpenFlag])[] = [
  [OPEN_MODE.READ, 'read'],
  [OPEN_MODE.WRITE, 'write'],
  [OPEN_MODE.APPEND, 'append'],
  [OPEN_MODE.CREAT, 'create'],
  [OPEN_MODE.EXCL, 'exclusive'],
  [OPEN_MODE.TRUNC, 'truncate'],
];

/** OpenSSH takes no reply of over 256 KB. */
const MAX_READ = 255 << 10;
const NAMES_PER_REPLY = 100;
const MAX_HANDLES = 1024;
/** OpenSSH keeps 2 MB of requests under way. ssh2 cannot make a client wait that sends them without end. */
const MAX_WAITING_BYTES = 256 << 20;
const REQUEST_BYTES = 1024;

interface OpenFolder {
  readonly entries: AsyncGenerator<FolderEntry>;
  next: IteratorResult<FolderEntry>;
}

/** Answers requests one at a time, in the order in which they came. */
export class SftpServer {
  readonly #files: InPlaceFiles;
  readonly #handles = new Map<string, OpenFile | OpenFolder>();
  readonly #turns = pLimit(1);
  readonly #ending = new AbortController();
  #handleCount = 0;
  #waitingBytes = 0;
  #begin = () => {};

  /** Requests wait until `serve` is called. */
  constructor(
    private readonly sftp: SFTPWrapper,
    private readonly host: Host,
    private readonly closed: AbortSignal,
  ) {
    this.#files = new InPlaceFiles(host);
    const begun = new Promise<void>((resolve) => {
      this.#begin = resolve;
    });
    void this.#turns(() => begun);
    sftp.on('end', () => this.#ending.abort()).on('error', (error: Error) => this.#ending.abort(error));
    this.#takeFileRequests();
    this.#takePathRequests();
  }

  /** Resolves when the client has finished, and all that it sent is written. */
  async serve(): Promise<void> {
    this.#begin();
    const { signal } = this.#ending;
    await Promise.race([whenAborted(signal), whenAborted(this.closed)]);
    await this.#turns(async () => {
      for (const open of this.#handles.values()) await close(open);
    });
    if (signal.aborted && !(signal.reason instanceof DOMException)) throw signal.reason;
  }

  #takeFileRequests(): void {
    const [{ sftp }, files] = [this, this.#files];
    sftp.on('OPEN', (id, path, bits, { mode }) => {
      const flags = FLAGS.filter(([bit]) => bits & bit).map(([, flag]) => flag);
      this.#open(id, () => files.open(path, flags, mode));
    });
    sftp.on('READ', (id, handle, offset, length) =>
      this.#answer(id, async () => {
        const bytes = await this.#file(handle).read(offset, Math.min(length, MAX_READ));
        return bytes.length > 0 ? sftp.data(id, bytes) : sftp.status(id, STATUS_CODE.EOF);
      }),
    );
    sftp.on('WRITE', (id, handle, offset, bytes) =>
      this.#confirm(id, () => this.#file(handle).write(offset, bytes), bytes.length),
    );
    sftp.on('FSTAT', (id, handle) => this.#describe(id, () => this.#file(handle).stat()));
    sftp.on('FSETSTAT', (id, handle, changes) => this.#confirm(id, () => this.#file(handle).change(changes)));
    sftp.on('OPENDIR', (id, path) =>
      this.#open(id, async () => {
        const entries = files.list(path);
        return { entries, next: await entries.next() };
      }),
    );
    sftp.on('READDIR', (id, handle) => this.#answer(id, () => this.#readFolder(id, handle)));
    sftp.on('CLOSE', (id, handle) =>
      this.#confirm(id, () => {
        const open = this.#opened(handle);
        this.#handles.delete(`${handle}`);
        return close(open);
      }),
    );
  }

  #takePathRequests(): void {
    const [{ sftp }, files] = [this, this.#files];
    sftp.on('STAT', (id, path) => this.#describe(id, () => files.stat(path, { followLink: true })));
    sftp.on('LSTAT', (id, path) => this.#describe(id, () => files.stat(path, { followLink: false })));
    sftp.on('REALPATH', (id, path) => this.#name(id, () => files.realPath(path)));
    sftp.on('READLINK', (id, path) => this.#name(id, () => files.readLink(path)));
    sftp.on('SETSTAT', (id, path, changes) => this.#confirm(id, () => files.change(path, changes)));
    sftp.on('MKDIR', (id, path, { mode }) => this.#confirm(id, () => files.makeFolder(path, mode)));
    sftp.on('RMDIR', (id, path) => this.#confirm(id, () => files.removeFolder(path)));
    sftp.on('REMOVE', (id, path) => this.#confirm(id, () => files.remove(path)));
    sftp.on('RENAME', (id, path, newPath) => this.#confirm(id, () => files.rename(path, newPath)));
    sftp.on('SYMLINK', (id, path, leadsTo) => this.#confirm(id, () => files.makeLink(path, leadsTo)));
  }

  async #readFolder(id: number, handle: Buffer): Promise<void> {
    const folder = this.#opened(handle);
    if (!('entries' in folder)) throw new EnvhopError('wrong-kind', 'That handle is of a file.');
    const names = [];
    while (!folder.next.done && names.length < NAMES_PER_REPLY) {
      const entry = folder.next.value;
      names.push({ filename: entry.name, longname: longName(entry), attrs: entry });
      folder.next = await folder.entries.next();
    }
    return names.length > 0 ? this.sftp.name(id, names) : this.sftp.status(id, STATUS_CODE.EOF);
  }

  #open(id: number, open: () => Promise<OpenFile | OpenFolder>): void {
    this.#answer(id, async () => {
      if (this.#handles.size >= MAX_HANDLES) throw new EnvhopError('over-limit', `${MAX_HANDLES} files are open.`);
      const handle = `${this.#handleCount++}`;
      this.#handles.set(handle, await open());
      this.sftp.handle(id, Buffer.from(handle));
    });
  }

  #describe(id: number, stat: () => Promise<Attributes>): void {
    this.#answer(id, async () => this.sftp.attrs(id, await stat()));
  }

  #name(id: number, find: () => Promise<string>): void {
    this.#answer(id, async () => {
      const filename = await find();
      this.sftp.name(id, [{ filename, longname: filename, attrs: {} as Attributes }]);
    });
  }

  #confirm(id: number, work: () => Promise<void>, bytes = 0): void {
    this.#answer(id, () => work().then(() => this.sftp.status(id, STATUS_CODE.OK)), bytes);
  }

  #answer(id: number, work: () => Promise<void>, bytes = 0): void {
    if (this.#ending.signal.aborted) return;
    this.#waitingBytes += bytes + REQUEST_BYTES;
    if (this.#waitingBytes > MAX_WAITING_BYTES) {
      this.#ending.abort(new EnvhopError('over-limit', 'The SFTP client sent over 256 MB and awaited no answer.'));
    }
    this.#turns(async () => {
      try {
        await work();
      } catch (error) {
        // OpenSSH shows only "Failure" for it.
        if (hasCode(error, 'no-space')) this.host.say(messageOf(error));
        this.sftp.status(id, statusFor(error), messageOf(error));
      } finally {
        this.#waitingBytes -= bytes + REQUEST_BYTES;
      }
    }).catch(dropError('answering an SFTP client that has gone'));
  }

  #opened(handle: Buffer): OpenFile | OpenFolder {
    const open = this.#handles.get(`${handle}`);
    if (!open) throw new EnvhopError('invalid-input', 'That handle is not open.');
    return open;
  }

  #file(handle: Buffer): OpenFile {
    const open = this.#opened(handle);
    if ('entries' in open) throw new EnvhopError('wrong-kind', 'That handle is of a folder.');
    return open;
  }
}

const close = async (open: OpenFile | OpenFolder): Promise<void> =>
  void (await ('entries' in open ? open.entries.return(undefined) : open.close()));

function statusFor(error: unknown): number {
  if (hasCode(error, 'not-found')) return STATUS_CODE.NO_SUCH_FILE;
  return hasCode(error, 'no-permission') ? STATUS_CODE.PERMISSION_DENIED : STATUS_CODE.FAILURE;
}
