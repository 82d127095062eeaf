// The records of tools.sh.
import { StringDecoder } from 'node:string_decoder';
import { badReply } from '../files/errors.ts';

export interface FileStatus {
  /** With the bits for its kind, as in `fs.Stats`. */
  readonly mode: number;
  readonly links: number;
  readonly uid: number;
  readonly gid: number;
  readonly size: number;
  /** In seconds since 1970. */
  readonly atime: number;
  readonly mtime: number;
}

export interface FolderEntry extends FileStatus {
  readonly name: string;
}

const RECORD = /^([\da-f]{1,8}) (\d{1,10}) (\d{1,10}) (\d{1,10}) (\d{1,16}) (-?\d{1,12}) (-?\d{1,12}) (.*)$/is;
const RECORD_END = '//\n';
const MAX_RECORD = 8192;

export function parseRecord(record: string, path: string): FolderEntry {
  const [, mode, links, uid, gid, size, atime, mtime, name] = RECORD.exec(record) ?? [];
  if (!mode || name === undefined) throw badReply(path);
  return {
    name,
    mode: Number.parseInt(mode, 16),
    links: Number(links),
    uid: Number(uid),
    gid: Number(gid),
    size: Number(size),
    atime: Number(atime),
    mtime: Number(mtime),
  };
}

/** Reads the output of list.sh. A client makes local files by these names, so none may lead elsewhere. */
export async function* parseListing(output: AsyncIterable<Buffer> | Iterable<Buffer>, folder: string) {
  const decoder = new StringDecoder();
  let rest = '';
  for await (const piece of output) {
    const records = (rest + decoder.write(piece)).split(RECORD_END);
    rest = records.pop() ?? '';
    if (rest.length > MAX_RECORD) throw badReply(folder);
    for (const record of records) {
      const entry = parseRecord(record, folder);
      if (!/^\.\/(?!\.\.?$)[^/\0]+$/.test(entry.name)) throw badReply(folder);
      yield { ...entry, name: entry.name.slice('./'.length) };
    }
  }
}
