import { join } from 'node:path';
import * as z from 'zod';
import { stateFolder } from '../base/folders.ts';
import { StateFile } from '../config/state-file.ts';
import { parseTarget, type Target } from '../hops/target.ts';

/** Where a thread's tools run. */
export interface Place {
  readonly target: Target;
  readonly cwd: string;
  /** What the target's id meant when the thread entered it. */
  readonly identity: string;
}

const schema = z.object({ target: z.string(), cwd: z.string().startsWith('/'), identity: z.string() });

/** Each thread has files of its own, so that several envhops never write the same one. */
export const threadFile = (threadId: string, extension: string): string =>
  join(stateFolder(), 'threads', `${encodeURIComponent(threadId)}.${extension}`);

const fileOf = (threadId: string) => new StateFile(threadFile(threadId, 'json'), 1, schema);

export function loadPlace(threadId: string): Place | undefined {
  const saved = fileOf(threadId).read();
  return saved && { ...saved, target: parseTarget(saved.target) };
}

export function savePlace(threadId: string, { target, cwd, identity }: Place): Promise<void> {
  return fileOf(threadId).write({ target: target.id, cwd, identity });
}
