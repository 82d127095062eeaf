import { EnvhopError } from '../../../base/error.ts';
import { megabytes, plainLine } from '../../../base/text.ts';
import type { Machine } from '../../machine.ts';
import LIST_LOCATIONS from './list-locations.sh';

/** A folder in a target that could hold cached programs. */
export interface Location {
  readonly root: string;
  readonly state: string;
  /** Unknown where `df` cannot tell, or a copy has begun there. */
  readonly freeBytes: number | undefined;
}

const MAX_LOCATIONS = 3;

const PROBLEMS = new Map([
  ['read-only', 'is on a read-only disk'],
  ['noexec', 'is on a noexec disk'],
  ['full', 'has no space left'],
]);

/** Best first. If the program is installed, that location is the only one. */
export async function listLocations(machine: Machine, name: string, files: readonly string[]): Promise<Location[]> {
  const { stdout } = await machine.run({ script: LIST_LOCATIONS, args: [name, ...files] });
  return [...stdout.toString().matchAll(/^(\S+) (\d+|-) (\/.*)$/gm)]
    .slice(0, MAX_LOCATIONS)
    .map(([, state = '', free, root = '']) => ({
      root,
      state,
      freeBytes: free === '-' ? undefined : Number(free) * 1024,
    }));
}

/** Returns the first root with room, or says what is wrong with each. Without `bytes`, any room will do. */
export function chooseRoot(locations: readonly Location[], mustRun: boolean, bytes = 0): string {
  const isWritable = ({ state }: Location) => state === 'usable' || (state === 'noexec' && !mustRun);
  const hasRoom = ({ freeBytes = bytes }: Location) => freeBytes >= bytes;
  const chosen = locations.find((location) => isWritable(location) && hasRoom(location));
  if (chosen) return chosen.root;

  const problemOf = (location: Location) =>
    isWritable(location)
      ? `has too little space (${megabytes(location.freeBytes ?? 0)})`
      : (PROBLEMS.get(location.state) ?? 'is not writable');
  const problems = locations.map((location) => `${plainLine(location.root)} ${problemOf(location)}`).join(', ');
  const room = bytes > 0 ? megabytes(bytes) : 'space';
  throw new EnvhopError(
    locations.some((location) => isWritable(location) || location.state === 'full') ? 'no-space' : 'no-permission',
    `${problems || 'it has no folder for it'}. Give it ${room} that can be written and run in one of those, or set XDG_CACHE_HOME there.`,
  );
}
