// Carries a store's files between machines, by way of a folder here, so that a host gets only plain files that were asked for.
import { pipeline } from 'node:stream/promises';
import { create, extract, ReadEntry } from 'tar';
import { messageOf } from '../base/error.ts';
import { tailOf } from '../base/reader.ts';
import { dropError } from '../base/trace.ts';
import type { Machine } from './machine.ts';
import PACK_FILES from './sh/stores/pack-files.sh';
import UNPACK_FILES from './sh/stores/unpack-files.sh';
import { stepFailed } from './steps.ts';

interface Fetch {
  readonly folder: string;
  /** Below `folder`. None holds a newline. */
  readonly paths: readonly string[];
  /** The same, for files that may be missing. */
  readonly optional: readonly string[];
}

/** Copies files, with their times, into an empty folder on this machine. */
export async function fetchFiles(machine: Machine, { folder, paths, optional }: Fetch, into: string): Promise<void> {
  const awaited = new Set([...paths, ...optional]);
  const child = await machine.spawn({ script: PACK_FILES, args: [folder] });
  try {
    child.stdin.end(`${[...awaited].join('\n')}\n`);
    const filter = (path: string, entry: unknown) =>
      entry instanceof ReadEntry && entry.type === 'File' && awaited.delete(path);
    const unpack = extract({ cwd: into, filter, strict: true, preserveOwner: false, chmod: false });
    const [fault, stderr] = await Promise.all([
      pipeline(child.stdout.rest(), unpack).catch((error) => {
        child.destroy();
        return messageOf(error);
      }),
      tailOf(child.stderr).catch(messageOf),
    ]);
    const missing = paths.find((path) => awaited.has(path));
    if (fault || missing)
      throw stepFailed(machine, `read ${folder}/${missing ?? ''}`, stderr || fault || 'it is no plain file');
  } finally {
    child.destroy();
  }
}

/** Copies a folder of this machine's to a new private one. */
export async function sendFolder(machine: Machine, from: string, folder: string): Promise<void> {
  const child = await machine.spawn({ script: UNPACK_FILES, args: [folder] });
  try {
    // Where tar stops reading, its own words say why.
    const sent = pipeline(create({ cwd: from, strict: true }, ['.']), child.stdin).catch(dropError('sending a store'));
    const [status, stderr] = await Promise.all([child.status, tailOf(child.stderr), tailOf(child.stdout.rest()), sent]);
    if (status !== 0) throw stepFailed(machine, `write ${folder}`, stderr);
  } finally {
    child.destroy();
  }
}
