// Reading part of a text file, in one round trip.
import { isKind, wrongKind } from './files.ts';
import type { Machine } from './machine.ts';
import { cannot } from './sh/files/errors.ts';
import READ_FROM_LINE from './sh/text-files/read-from-line.sh';

/** Counting lines further into a file would hold up the link. */
export const REACH_MB = 256;

const START_BYTES = 512;

export interface FileWindow {
  readonly bytes: Buffer;
  /** The file's first bytes, which show its encoding. NULs at their end may be missing. */
  readonly start: Buffer;
  /** Why `bytes` ends: the file does, there were enough, or the rest lies beyond `REACH_MB`. */
  readonly end: 'file' | 'window' | 'reach';
}

/** Reads up to `most` bytes from the start of a line, counted from 1. */
export async function readFromLine(machine: Machine, path: string, line: number, most: number): Promise<FileWindow> {
  const { status, kind, output, stderr } = await read(machine, path, line, most + 1);
  if (status !== 0 || !isKind(kind)) throw cannot('read', path, stderr);
  if (kind !== 'file') throw wrongKind(path, kind);
  const bytes = output.subarray(line === 1 ? 0 : START_BYTES);
  const first = output.subarray(0, START_BYTES);
  const start = line === 1 ? first : first.subarray(0, first.findLastIndex(Boolean) + 1);
  if (bytes.length > most) return { bytes: bytes.subarray(0, most), start, end: 'window' };
  return { bytes, start, end: stderr.includes(`${REACH_MB}+0 records in`) ? 'reach' : 'file' };
}

/** Returns nothing for anything but a regular file of at most `most` bytes that this account can read. */
export async function readSmallFile(machine: Machine, path: string, most: number): Promise<Buffer | undefined> {
  const { status, kind, output } = await read(machine, path, 1, most + 1);
  return status === 0 && kind === 'file' && output.length <= most ? output : undefined;
}

async function read(machine: Machine, path: string, line: number, most: number) {
  const args = [path, String(line), String(most), String(REACH_MB)];
  const { status, stdout, stderr } = await machine.run({ script: READ_FROM_LINE, args });
  const end = stdout.indexOf('\n');
  return { status, kind: stdout.toString('utf8', 0, end), output: stdout.subarray(end + 1), stderr };
}
