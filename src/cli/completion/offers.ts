import { dropError, traceDropped } from '../../base/trace.ts';
import { splitLocation } from '../../hops/location.ts';
import { resolveTarget } from '../../hops/names.ts';
import type { Command } from '../command.ts';
import { withoutWaiting } from './connect.ts';
import { pathsFor } from './paths.ts';
import { type Position, positionAfter, splitAtEquals } from './position.ts';
import { targetsFor } from './targets.ts';

export interface Offers {
  readonly offers: readonly string[];
  /** The name of a file here would fit too. */
  readonly files?: boolean;
}

type Completer = (word: string, position: Position) => Promise<Offers>;

/** By the name that a declaration gives a value, as in `--on <target>`. Any other value is taken for a file here. */
const COMPLETERS: Readonly<Record<string, Completer>> = {
  target: targets,
  pattern: targets,
  location: locations,
  dir: folders,
  job: jobs,
  profile: profiles,
  port: async () => ({ offers: [] }),
  command: async (_, { command }) => ({ offers: namesOf(command.program.subcommands) }),
};

/** What could stand for the last of the words after `envhop`. */
export async function offersFor(program: Command, words: readonly string[]): Promise<Offers> {
  const typed = words.at(-1) ?? '';
  const flag = splitAtEquals(typed);
  const word = flag.pop() ?? '';
  const { offers, files } = await offersAt(await positionAfter(program, [...words.slice(0, -1), ...flag]), word);
  const before = typed.slice(0, typed.length - word.length);
  return { offers: offers.filter((offer) => offer.startsWith(word)).map((offer) => before + offer), files };
}

async function offersAt(position: Position, word: string): Promise<Offers> {
  const { subcommands, flags, slot } = position;
  if (word.startsWith('-') && flags.length > 0) return { offers: flags };
  if (!slot || slot.choices) return { offers: [...namesOf(subcommands), ...(slot?.choices ?? [])] };
  const { offers, files } = (await COMPLETERS[slot.name]?.(word, position)) ?? { offers: [], files: true };
  return { offers: [...namesOf(subcommands), ...offers], files };
}

/** One with no summary is for envhop itself. */
const namesOf = (commands: readonly Command[]): string[] =>
  commands.filter((command) => command.summary()).map((command) => command.name());

async function targets(word: string): Promise<Offers> {
  return { offers: await targetsFor(word) };
}

/** `TARGET:PATH`, or a path here. */
async function locations(word: string): Promise<Offers> {
  const { target, path = '' } = locationIn(word) ?? {};
  if (!target) {
    const prefixes = word === '' ? [] : await targetsFor(word);
    return { offers: prefixes.map((id) => id.replace(/:?$/, ':')), files: true };
  }
  const typed = word.endsWith(path) ? path : '';
  return { offers: (await pathsFor(target, typed)).map((found) => word + found.slice(typed.length)) };
}

function locationIn(word: string) {
  try {
    return splitLocation(word);
  } catch (error) {
    // Its target is still being typed.
    traceDropped('reading a location to complete', error);
    return undefined;
  }
}

async function folders(word: string, { target }: Position): Promise<Offers> {
  if (target === undefined) return { offers: [] };
  if (target === 'local') return { offers: [], files: true };
  return { offers: (await pathsFor(resolveTarget(target), word)).filter((path) => path.endsWith('/')) };
}

async function profiles(): Promise<Offers> {
  const [{ findProject }, { listWorkers }] = await Promise.all([
    import('../../workers/project.ts'),
    import('../../workers/state/roster.ts'),
  ]);
  const project = await findProject().catch(dropError('finding the project to complete a profile'));
  return { offers: project ? listWorkers(project, () => {}).map(({ profile }) => profile) : [] };
}

async function jobs(_: string, { target }: Position): Promise<Offers> {
  const { findJobs } = await import('../jobs/find.ts');
  const only = target === undefined ? undefined : resolveTarget(target);
  return { offers: (await withoutWaiting((machines) => findJobs(machines, only))).jobs.map(({ id }) => id) };
}
