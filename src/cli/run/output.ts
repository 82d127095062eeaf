// Where a command's output goes, and where its input comes from.
import { once } from 'node:events';
import { fstatSync, type Stats, statSync } from 'node:fs';
import { PassThrough } from 'node:stream';
import { dropError } from '../../base/trace.ts';
import type { Target } from '../../hops/target.ts';
import { showLabelled } from '../each.ts';
import { harmlessOutput } from './harmless-output.ts';

export interface Sink {
  /** Resolves when there is room for more. */
  write(bytes: Buffer): Promise<void>;
  end(): Promise<void>;
}

/** As at a terminal, or after `2>&1`. One stream then keeps the order in which the two were written. */
export const areOutputsJoined = (): boolean => isSameFile(fstatSync(1), fstatSync(2));

export const hasInput = (): boolean => !isSameFile(fstatSync(0), statSync('/dev/null'));

const isSameFile = (a: Stats, b: Stats): boolean => a.dev === b.dev && a.ino === b.ino;

/** Into a file or a pipe, every byte goes as it is. */
export function plainSink(out: NodeJS.WriteStream): Sink {
  const filter = out.isTTY ? harmlessOutput() : undefined;
  const write = (bytes: Buffer | string) => writeTo(out, bytes);
  return { write: (bytes) => write(filter?.next(bytes) ?? bytes), end: () => write(filter?.end() ?? '') };
}

export function labelledSink(target: Target, out: NodeJS.WriteStream): Sink {
  const lines = new PassThrough();
  const shown = showLabelled(target, lines, out);
  return { write: (bytes) => writeTo(lines, bytes), end: () => lines.end() && shown };
}

async function writeTo(out: NodeJS.WritableStream, bytes: Buffer | string): Promise<void> {
  if (bytes.length > 0 && out.writable && !out.write(bytes))
    await once(out, 'drain').catch(dropError('waiting for a reader'));
}
