// A copy never touches the project itself: it reads from, or writes to, a private folder that stands in for it.
import { mkdirSync, mkdtempSync, readdirSync, statSync } from 'node:fs';
import { chmod, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { dropError } from '../../base/trace.ts';
import { childOf, onDisk } from '../paths.ts';
import type { Project } from '../project.ts';

const PREFIX = 'copying-';
/** One this old was left by an envhop that was killed. */
const STALE_MS = 24 * 3600_000;

export async function withStage<Result>({ stateFolder }: Project, work: (stage: string) => Promise<Result>) {
  mkdirSync(stateFolder, { recursive: true, mode: 0o700 });
  for (const name of readdirSync(stateFolder).filter((one) => one.startsWith(PREFIX))) {
    const changedAt = statSync(join(stateFolder, name), { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (Date.now() - changedAt > STALE_MS) await remove(join(stateFolder, name));
  }
  const stage = mkdtempSync(join(stateFolder, PREFIX));
  try {
    return await work(stage);
  } finally {
    await remove(stage);
  }
}

/** Yields all but the folders below a folder. A target chose their modes, so each is opened up first. */
export async function* pathsBelow(root: string, folder = ''): AsyncGenerator<string> {
  await chmod(onDisk(root, folder), 0o700);
  for (const entry of await readdir(onDisk(root, folder), { encoding: 'buffer', withFileTypes: true })) {
    const path = childOf(folder, (entry.name as unknown as Buffer).toString('latin1'));
    if (entry.isDirectory()) yield* pathsBelow(root, path);
    else yield path;
  }
}

async function remove(stage: string): Promise<void> {
  const openAndRemove = async () => {
    for await (const _ of pathsBelow(stage));
    await rm(stage, { recursive: true, force: true });
  };
  await openAndRemove().catch(dropError("removing a copy's stage"));
}
