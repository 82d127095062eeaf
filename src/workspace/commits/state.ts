import { join } from 'node:path';
import * as z from 'zod';
import { StateFile } from '../../config/state-file.ts';
import { type Head, OBJECT_ID } from '../../machine/repositories.ts';

export const commitSchema = z.string().regex(OBJECT_ID);
const headSchema = z.object({ ref: z.string(), commit: commitSchema.nullable() });

const stateSchema = z.object({
  /** The id of the repository that the rest is about; empty for one that envhop did not make. */
  repository: z.string(),
  /** Where the local HEAD was when the copy last caught up with it, or it with the copy. */
  here: headSchema.optional(),
  /** The latest commits that both sides have been at. */
  shared: z.array(commitSchema),
  /** For each ref in the copy, the commit at which it has nothing more to bring home. */
  seen: z.array(z.tuple([z.string(), commitSchema])),
  /** Commits in the copy that cannot come home, and why. They are not fetched again. */
  refused: z.array(z.tuple([commitSchema, z.string()])),
  /** The copy's index marks files as left out. */
  skips: z.boolean(),
  /** Why the copy does not follow `head`. It is said once, and tried again when that or what was `found` there has changed. */
  stuck: z.object({ head: headSchema, found: z.string(), note: z.string() }).optional(),
});

export type State = z.infer<typeof stateSchema>;

const MAX_SHARED = 50;

export const stateFile = (stateFolder: string) => new StateFile(join(stateFolder, 'commits.json'), 1, stateSchema);

export const newState = (repository: string): State => ({
  repository,
  shared: [],
  seen: [],
  refused: [],
  skips: false,
});

export const isSameHead = (a: Head | undefined, b: Head): boolean => a?.ref === b.ref && a.commit === b.commit;

export function markSeen(state: State, ref: string, commit: string | null): void {
  state.seen = state.seen.filter(([other]) => other !== ref);
  if (commit) state.seen.push([ref, commit]);
}

/** Records that both sides are at `head`, or have been. */
export function markShared(state: State, head: Head): void {
  const { ref, commit } = head;
  state.here = head;
  state.stuck = undefined;
  if (commit) state.shared = [commit, ...state.shared.filter((other) => other !== commit)].slice(0, MAX_SHARED);
  markSeen(state, ref, commit);
}
