// Carries a store's files between machines by way of a folder here, so that a host gets only plain files.
import { mkdir, utimes, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { create } from 'tar';
import { tailOf } from '../base/reader.ts';
import { dropError } from '../base/trace.ts';
import { fetchFiles } from './folder-sync.ts';
import type { Machine } from './machine.ts';
import UNPACK_FILES from './sh/stores/unpack-files.sh';
import { stepFailed } from './steps.ts';
import type { Stamp } from './stores.ts';

/** For the files that have no stamp, and for what is written meanwhile. */
const MAX_UNSTAMPED_BYTES = 2e9;

interface Wanted {
  readonly folder: string;
  /** Below `folder`. */
  readonly paths: readonly string[];
  /** The same, for files that may be missing. */
  readonly optional: readonly string[];
  readonly stamps: ReadonlyMap<string, Stamp>;
}

/** Copies files into an empty folder on this machine. Those with a stamp keep their time. */
export async function fetchFolder(machine: Machine, { folder, paths, optional, stamps }: Wanted, into: string) {
  // An archive's names are bytes.
  const awaited = new Map([...paths, ...optional].map((path) => [Buffer.from(path).toString('latin1'), path]));
  const maxBytes = paths.reduce((sum, path) => sum + (stamps.get(path)?.bytes ?? 0), MAX_UNSTAMPED_BYTES);
  const arrived = new Set<string>();
  for await (const fetched of fetchFiles(machine, folder, [...awaited.keys()], { maxBytes, isQuick: false })) {
    const path = awaited.get(fetched.path);
    if (path === undefined || fetched.kind !== 'file') continue;
    const [file, modified] = [join(into, path), stamps.get(path)?.modified];
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, fetched.content);
    if (modified !== undefined) await utimes(file, modified, modified);
    arrived.add(path);
  }
  const missing = paths.find((path) => !arrived.has(path));
  if (missing) throw stepFailed(machine, `read ${folder}/${missing}`, 'it is gone, unreadable or no plain file');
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
