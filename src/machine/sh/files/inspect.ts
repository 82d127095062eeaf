import { isUtf8 } from 'node:buffer';
import { EnvhopError } from '../../../base/error.ts';
import { tailOf } from '../../../base/reader.ts';
import { lastLine, megabytes, plainLine } from '../../../base/text.ts';
import type { Link } from '../../../link/link.ts';
import { LIST_SIZES } from './sizes.ts';

export type Kind = 'file' | 'missing' | 'folder' | 'pipe' | 'socket' | 'device' | 'barred' | 'loop';

/** What a path leads to, once its links are followed. */
export interface Entry {
  /** As it was asked for. */
  readonly path: string;
  readonly kind: Kind;
  /** With no symbolic link in it. */
  readonly realPath: string;
  /** The nearest folder above `realPath` that exists. */
  readonly folder: string;
  /** The real path of the name itself, which differs from `realPath` for a symbolic link. */
  readonly ownPath: string;
  /** Present for a file whose content was asked for. */
  readonly content?: Buffer;
}

/** Sets `kind` for `$1`. It opens nothing, so a pipe or a device cannot block it. */
export const CLASSIFY = `if [ -f "$1" ]; then kind=file
elif [ -d "$1" ]; then kind=folder
elif [ -p "$1" ]; then kind=pipe
elif [ -S "$1" ]; then kind=socket
elif [ -e "$1" ]; then kind=device
else
  kind=missing above=\${1%/*}
  while [ -n "$above" ] && [ ! -e "$above" ]; do above=\${above%/*}; done
  [ ! -d "$above/" ] || [ -x "$above/" ] || kind=barred
fi`;

/** More than this goes by a side stream, so that it cannot hold up the link. */
export const INLINE_BYTES = 1 << 20;

// The dots keep a command substitution from eating newlines at the end of a name.
const INSPECT = `${CLASSIFY}
settle() {
  folder=\${1%/*} rest=\${1##*/}
  while [ ! -d "$folder/" ]; do rest=\${folder##*/}/$rest folder=\${folder%/*}; done
  cd -P "$folder/" 2>/dev/null && folder=$PWD || kind=barred
  real=\${folder%/}/$rest
}
settle "$1"
own=$real links=0
while [ -L "$real" ]; do
  [ $((links += 1)) -le 40 ] || { kind=loop; break; }
  to=$(readlink "$real" && echo .) || exit
  to=\${to%??}
  case $to in /*) settle "$to" ;; *) settle "\${real%/*}/$to" ;; esac
done
printf '%s\\000' $kind "$real" "$folder" "$own"
[ $kind != file ] || [ $2 = 0 ] || exec head -c $2 <"$1"`;

const KINDS: Record<Kind, string> = {
  file: 'is a file',
  missing: 'does not exist',
  folder: 'is a folder, not a file',
  pipe: 'is a named pipe, not a file',
  socket: 'is a socket, not a file',
  device: 'is a device, not a file',
  barred: 'lies in a folder that this account has no permission to enter',
  loop: 'is a loop of symbolic links',
};

export const isKind = (word: string): word is Kind => Object.hasOwn(KINDS, word);

export const wrongKind = (path: string, kind: Kind): EnvhopError =>
  new EnvhopError(`${plainLine(path)} ${KINDS[kind]}.`);

/** The system's reason, such as "Permission denied", out of a tool's complaint. */
export const reasonIn = (stderr: string): string => lastLine(stderr).split(': ').at(-1) || 'it failed without a word';

export const cannotRead = (path: string, stderr: string): EnvhopError =>
  new EnvhopError(`Cannot read ${plainLine(path)}: ${reasonIn(stderr)}.`);

/** Looks at an absolute path, in one round trip. With `mostBytes` it reads a file too, and refuses a larger one. */
export async function inspect(link: Link, path: string, mostBytes = 0): Promise<Entry> {
  const first = mostBytes && Math.min(mostBytes, INLINE_BYTES) + 1;
  const { status, stdout, stderr } = await link.run(INSPECT, [path, String(first)]);
  if (status !== 0) throw cannotRead(path, stderr);
  let end = 0;
  for (let field = 0; field < 4; field++) end = stdout.indexOf(0, end) + 1;
  const [kind = '', realPath = '', folder = '', ownPath = ''] = stdout.toString('utf8', 0, end).split('\0');
  if (!isKind(kind) || !isUtf8(stdout.subarray(0, end))) throw cannotRead(path, 'its real name is not UTF-8');
  const entry = { path, kind, realPath, folder, ownPath };
  if (kind !== 'file' || first === 0) return entry;
  const start = stdout.subarray(end);
  return { ...entry, content: start.length < first ? start : await readLarge(link, path, mostBytes) };
}

/** Returns a whole file, or says what the path is instead. */
export async function readWhole(link: Link, path: string, mostBytes: number): Promise<Buffer> {
  const { kind, content } = await inspect(link, path, mostBytes);
  if (!content) throw wrongKind(path, kind);
  return content;
}

async function readLarge(link: Link, path: string, mostBytes: number): Promise<Buffer> {
  const tooLarge = new EnvhopError(
    `${plainLine(path)} is over the limit of ${megabytes(mostBytes)}. Use a command for it.`,
  );
  const listing = await link.run(`set -- $(${LIST_SIZES} "$1"); echo "$5"`, [path]);
  if (Number(listing.stdout) > mostBytes) throw tooLarge;
  const stream = await link.stream('exec cat <"$1"', [path]);
  const complaint = tailOf(stream.stderr);
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of stream.stdout.rest()) {
      size += chunk.length;
      if (size > mostBytes) throw tooLarge;
      chunks.push(chunk);
    }
    if ((await stream.status) !== 0) throw cannotRead(path, await complaint);
    return Buffer.concat(chunks);
  } finally {
    complaint.catch(() => {});
    stream.destroy();
  }
}
