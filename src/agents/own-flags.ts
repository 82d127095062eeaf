// A launcher's command line: envhop's own flags among the agent's, which pass through as they were typed.
import { EnvhopError } from '../base/error.ts';

export const LAUNCH_FLAGS = ['--allow', '--create', '--target', '--target-cwd', '--target-env'] as const;

export interface Arguments<Flag extends string = (typeof LAUNCH_FLAGS)[number]> {
  readonly taken: Record<Flag, string[]>;
  readonly bring: boolean;
  /** What goes to the agent. */
  readonly rest: readonly string[];
}

/** Takes out `--bring`, and each of `flags` with its value. */
export function takeFlags<Flag extends string>(argv: readonly string[], flags: readonly Flag[]): Arguments<Flag> {
  const taken = Object.fromEntries(flags.map((flag) => [flag, [] as string[]])) as Record<Flag, string[]>;
  const rest: string[] = [];
  const words = [...argv];
  let bring = false;
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    if (word === '--') return { taken, bring, rest: [...rest, word, ...words] };
    if (nameOf(word) === '--bring') {
      if (word !== '--bring') throw new EnvhopError('usage', '--bring takes no value.');
      bring = true;
      continue;
    }
    const flag = flags.find((name) => name === nameOf(word));
    if (!flag) {
      rest.push(word);
      continue;
    }
    const value = word === flag ? words.shift() : word.slice(flag.length + 1);
    if (!value) throw new EnvhopError('usage', `${flag} needs a value.`);
    taken[flag].push(value);
  }
  return { taken, bring, rest };
}

type Words = Pick<Arguments, 'rest'>;

/** Returns the first of `names` that the agent is given. */
export const findFlag = (args: Words, ...names: string[]): string | undefined =>
  flagWords(args)
    .map(nameOf)
    .find((name) => names.includes(name));

export const flagWords = ({ rest }: Words) => (rest.includes('--') ? rest.slice(0, rest.indexOf('--')) : rest);

export const nameOf = (word: string): string => word.split('=', 1)[0] ?? '';
