import type { Argument, Option } from 'commander';
import type { Command } from '../command.ts';

/** An argument, or the value of an option. */
export interface Slot {
  /** As in `<target>`. */
  readonly name: string;
  readonly choices: readonly string[] | undefined;
}

/** What the declarations say of the next word. */
export interface Position {
  readonly subcommands: readonly Command[];
  readonly flags: readonly string[];
  readonly slot: Slot | undefined;
  /** The last word that was given as a `<target>`. */
  readonly target: string | undefined;
}

export async function positionAfter(command: Command, words: readonly string[]): Promise<Position> {
  await command.load();
  const named = command.subcommandNamed(words[0] ?? '');
  if (named) return positionAfter(named, words.slice(1));
  const own = command.defaultSubcommand ?? command;
  const subcommands = words.length === 0 ? command.subcommands : [];
  return { ...readWords(own, words), subcommands };
}

function readWords(command: Command, words: readonly string[]): Omit<Position, 'subcommands'> {
  let [count, target, takesFlags]: [number, string | undefined, boolean] = [0, undefined, true];
  let awaitsValue: Option | undefined;
  const nextSlot = () => (awaitsValue ? optionSlot(awaitsValue) : argumentSlot(command.registeredArguments, count));
  for (const word of words.flatMap(splitAtEquals)) {
    if (word === '--' && takesFlags) {
      if (command.runsCommandAfterDashes) return { flags: [], slot: { name: 'file', choices: undefined }, target };
      takesFlags = false;
    } else if (takesFlags && !awaitsValue && word.startsWith('-')) {
      awaitsValue = command.options.find(({ long, short, required }) => required && [long, short].includes(word));
    } else {
      if (nextSlot()?.name === 'target') target = word;
      if (!awaitsValue) count++;
      awaitsValue = undefined;
    }
  }
  const options = takesFlags && !awaitsValue ? command.createHelp().visibleOptions(command) : [];
  return { flags: options.flatMap(({ long }) => long ?? []), slot: nextSlot(), target };
}

export const splitAtEquals = (word: string): string[] => /^(--[\w-]+)=(.*)$/s.exec(word)?.slice(1) ?? [word];

const optionSlot = ({ flags, argChoices }: Option): Slot => ({
  name: /<(.*)>/.exec(flags)?.[1] ?? '',
  choices: argChoices,
});

function argumentSlot(declared: readonly Argument[], index: number): Slot | undefined {
  const argument = declared[index] ?? declared.find(({ variadic }) => variadic);
  return argument && { name: argument.name(), choices: argument.argChoices };
}
