import type { Command } from '../command.ts';
import { type Position, positionAfter } from './position.ts';
import { targetsFor } from './targets.ts';

export interface Offers {
  readonly offers: readonly string[];
  /** The name of a file here would fit too. */
  readonly files?: boolean;
}

type Completer = (word: string, position: Position, program: Command) => Promise<Offers>;

const targets: Completer = async (word) => ({ offers: await targetsFor(word) });

/** By the name that a declaration gives a value, as in `--on <target>`. Any other value is taken for a file here. */
const COMPLETERS: Readonly<Record<string, Completer>> = {
  target: targets,
  pattern: targets,
  command: async (_word, _position, program) => ({ offers: namesOf(program.subcommands) }),
  location: async (word) => ({
    offers: word === '' ? [] : (await targetsFor(word)).map((id) => id.replace(/:?$/, ':')),
    files: true,
  }),
};

/** What could stand for the last of the words after `envhop`. */
export async function offersFor(program: Command, typed: readonly string[]): Promise<Offers> {
  const words = typed.map((word) => word.replace(/['"]/g, ''));
  const word = words.pop() ?? '';
  const { offers, files } = await offersAt(await positionAfter(program, words), word, program);
  return { offers: offers.filter((offer) => offer.startsWith(word)), files };
}

async function offersAt(position: Position, word: string, program: Command): Promise<Offers> {
  const { subcommands, flags, slot } = position;
  if (word.startsWith('-') && flags.length > 0) return { offers: flags };
  if (!slot || slot.choices) return { offers: [...namesOf(subcommands), ...(slot?.choices ?? [])] };
  const { offers, files } = (await COMPLETERS[slot.name]?.(word, position, program)) ?? { offers: [], files: true };
  return { offers: [...namesOf(subcommands), ...offers], files };
}

const namesOf = (commands: readonly Command[]): string[] => commands.map((command) => command.name());
