import { EnvhopError } from '../../../base/error.ts';
import { megabytes, plainLine } from '../../../base/text.ts';
import type { Machine } from '../../../machine/machine.ts';
import { SURVEY } from './scripts.ts';

/** A folder in a target that could hold runtimes. */
export interface Site {
  readonly root: string;
  readonly state: string;
  /** Unknown where `df` cannot tell, or a transfer has begun there. */
  readonly freeBytes: number | undefined;
}

const FAULTS = new Map([
  ['read-only', 'is on a read-only disk'],
  ['noexec', 'is on a noexec disk'],
  ['full', 'has no space left'],
]);

export async function survey(machine: Machine, name: string, files: readonly string[]): Promise<Site[]> {
  const { stdout } = await machine.link.run(SURVEY, [name, ...files]);
  return [...stdout.toString().matchAll(/^(\S+) (\d+|-) (\/.*)$/gm)]
    .slice(0, 3)
    .map(([, state = '', free, root = '']) => ({
      root,
      state,
      freeBytes: free === '-' ? undefined : Number(free) * 1024,
    }));
}

/** Picks the first site with room, or says what is wrong with each. */
export function chooseSite(sites: readonly Site[], bytes: number, mustRun: boolean): Site {
  const faultOf = ({ state, freeBytes = bytes }: Site) => {
    if (state !== 'usable' && (mustRun || state !== 'noexec')) return FAULTS.get(state) ?? 'is not writable';
    return freeBytes < bytes ? `has too little space (${megabytes(freeBytes)})` : undefined;
  };
  const site = sites.find((candidate) => faultOf(candidate) === undefined);
  if (site) return site;
  const faults = sites.map((candidate) => `${plainLine(candidate.root)} ${faultOf(candidate)}`).join(', ');
  const advice = `Give it ${megabytes(bytes)} that can be written and run in one of those, or set XDG_CACHE_HOME there.`;
  throw new EnvhopError(`${faults || 'it has no folder for it'}. ${advice}`);
}
