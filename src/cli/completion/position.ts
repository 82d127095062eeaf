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
  readonly command: Command;
  readonly subcommands: readonly Command[];
  readonly flags: readonly string[];
  readonly slot: Slot | undefined;
  /** The last word that was given as a `<target>`, or else its default. */
  readonly target: string | undefined;
}

export async function positionAfter(command: Command, words: readonly string[]): Promise<Position> {
  await command.load();
  const named = command.subcommandNamed(words[0] ?? '');
  if (named) return positionAfter(named, words.slice(1));
  const own = command.defaultSubcommand ?? command;
  const subcommands = words.length === 0 ? command.subcommands : [];
  return { ...readWords(own, words), command: own, subcommands };
}

function readWords(command: Command, words: readonly string[]): Omit<Position, 'command' | 'subcommands'> {
  let target: string | undefined = command.options.find((option) => optionSlot(option).name === 'target')?.defaultValue;
  let count = 0;
  let takesFlags = true;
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

/** Makes two words of `--flag=value`. */
export const splitAtEquals = (word: string): string[] => /^(--[\w-]+)=(.*)$/s.exec(word)?.slice(1) ?? [word];

const optionSlot = ({ flags, argChoices }: Option): Slot => ({
  name: /<(.*)>/.exec(flags)?.[1] ?? '',
  choices: argChoices,
});

function argumentSlot(declared: readonly Argument[], index: number): Slot | undefined {
  const argument = declared[index] ?? declared.find(({ variadic }) => variadic);
  return argument && { name: argument.name(), choices: argument.argChoices };
}
