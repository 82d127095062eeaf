import { join } from 'node:path';
import * as z from 'zod';
import { stateFolder } from '../base/folders.ts';
import { StateFile } from '../config/state-file.ts';
import { isLocal, LOCAL, parseTarget, type Target } from '../hops/target.ts';
import { leaseAround } from '../leases/records.ts';

/** A local project, and its copy in a place's target. */
export interface PlaceWorkspace {
  readonly project: string;
  readonly folder: string;
}

/** Shell text whose effect on the environment holds for later commands, and the folder that it runs in. */
export interface Setup {
  readonly text: string;
  readonly cwd: string;
}

/** Where a thread's tools run. */
export interface Place {
  readonly target: Target;
  readonly cwd: string;
  /** What the target's id meant when the thread entered it. Empty while that is not known. */
  readonly identity: string;
  /** There if the thread has brought its project. */
  readonly workspace?: PlaceWorkspace;
  readonly setup?: Setup;
  /** The folder that the thread was switched to, once a lasting `cd` has led it to another. */
  readonly entered?: string;
  /** The name of the lease that the target is, or is entered from. */
  readonly lease?: string;
}

/** Where a thread is, and where it last was in other targets, oldest first. */
export interface Places {
  readonly place: Place;
  readonly earlier: readonly Place[];
}

export const localPlace = (cwd: string): Place => ({ target: LOCAL, cwd, identity: '' });

/** For the place in a target that has just been reached. */
export function leasePart(target: Target): Pick<Place, 'lease'> {
  const lease = isLocal(target) ? undefined : leaseAround(target);
  return lease && lease.state !== 'ended' ? { lease: lease.name } : {};
}

/** Whether the target's id has come to mean another container, pod or allocation than the one that was entered. */
export const isReplaced = (place: Place, identity: string): boolean =>
  place.identity !== '' && place.identity !== identity;

const MAX_EARLIER = 50;

const absolutePath = z.string().startsWith('/');
const placeSchema = z.object({
  target: z.string(),
  cwd: absolutePath,
  identity: z.string(),
  workspace: z.object({ project: absolutePath, folder: absolutePath }).optional(),
  setup: z.object({ text: z.string(), cwd: absolutePath }).optional(),
  entered: absolutePath.optional(),
  lease: z.string().optional(),
});
const fileSchema = placeSchema.extend({ earlier: z.array(placeSchema).default([]) });

/** Each thread has files of its own, so that several envhops never write the same one. */
export const threadFile = (threadId: string, extension: string): string =>
  join(stateFolder(), 'threads', `${encodeURIComponent(threadId)}.${extension}`);

const fileOf = (threadId: string) => new StateFile(threadFile(threadId, 'json'), 1, fileSchema);

export function loadPlaces(threadId: string): Places | undefined {
  const saved = fileOf(threadId).read();
  return saved && { place: fromSaved(saved), earlier: saved.earlier.map(fromSaved) };
}

export function savePlaces(threadId: string, { place, earlier }: Places): Promise<void> {
  // A conversation may be resumed in another local folder, and then that is the one to come back to.
  const kept = earlier.filter(({ target }) => !isLocal(target)).slice(-MAX_EARLIER);
  return fileOf(threadId).write({ ...toSaved(place), earlier: kept.map(toSaved) });
}

type SavedPlace = z.infer<typeof placeSchema>;

const fromSaved = ({ target, cwd, identity, workspace, setup, entered, lease }: SavedPlace): Place => ({
  target: parseTarget(target),
  cwd,
  identity,
  ...(workspace && { workspace }),
  ...(setup && { setup }),
  ...(entered && { entered }),
  ...(lease && { lease }),
});

const toSaved = ({ target, ...rest }: Place): SavedPlace => ({ target: target.id, ...rest });
