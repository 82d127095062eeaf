// Codex's releases also come as one program, with none of the files that its npm package has beside it.
import { closeSync, openSync, readSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { traceDropped } from '../../../base/trace.ts';
import { MANIFEST, type Platform, PROGRAM } from '../runtime/platform.ts';
import { downloadFolder, markInUse } from './downloads.ts';

const ELF = '7f454c46';
const MACH_O_64 = 'cffaedfe';

/** A wrapper script or npm's launcher would be of no use in a target. */
export function isNativeProgram(path: string): boolean {
  const start = Buffer.alloc(4);
  try {
    const file = openSync(path, 'r');
    try {
      readSync(file, start);
    } finally {
      closeSync(file);
    }
  } catch (error) {
    traceDropped('reading the local Codex', error);
  }
  return [ELF, MACH_O_64].includes(start.toString('hex'));
}

/** The exec-server takes its version from this file, and reports 0.0.0 without one. Returns its path. */
export async function writeBareManifest(version: string, platform: Platform): Promise<string> {
  const folder = downloadFolder(version, platform);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  markInUse(folder);
  const manifest = { layoutVersion: 1, version, target: platform.triple, variant: 'codex', entrypoint: PROGRAM };
  await writeFileAtomic(join(folder, MANIFEST), `${JSON.stringify(manifest)}\n`);
  return join(folder, MANIFEST);
}
