import { lock } from 'proper-lockfile';
import type { StateFile } from '../config/state-file.ts';

/** Replaces a file that several envhops may change at once. `next` reads it, and returns its new content. */
export async function updateLocked<Content extends object>(file: StateFile<Content>, next: () => Content) {
  await file.makeFolder();
  const release = await lock(file.path, {
    realpath: false,
    retries: { retries: 200, minTimeout: 10, maxTimeout: 100 },
  });
  try {
    await file.write(next());
  } finally {
    await release();
  }
}
