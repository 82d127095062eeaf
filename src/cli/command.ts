import {
  Command as Commander,
  type ErrorOptions,
  type HelpContext,
  InvalidArgumentError,
  type ParseOptionsResult,
} from 'commander';
import { visibleLine } from '../base/visible.ts';
import { refuseAlteredWords, UsageError } from './usage.ts';

/** What a file in `commands/` exports. */
export interface CommandFile {
  declare(command: Command): void;
}

/** The parser of a repeatable option. */
export const repeatable = (value: string, earlier: readonly string[] = []): string[] => [...earlier, value];

/** The parser of an option for which an unset shell variable must not pass as its default. */
export function notEmpty(text: string): string {
  if (text === '') throw new InvalidArgumentError('It cannot be empty.');
  return text;
}

/** The parser of an option that takes a count. */
export const wholeNumber =
  (least: number, most = Number.MAX_SAFE_INTEGER) =>
  (text: string): number => {
    const number = /^\d+$/.test(text) ? Number(text) : Number.NaN;
    if (number >= least && number <= most) return number;
    const range = most < Number.MAX_SAFE_INTEGER ? ` from ${least} to ${most}` : '';
    throw new InvalidArgumentError(`It takes a whole number${range}.`);
  };

/** commander's command, with envhop's rules for exit codes, `--` and errors. */
export class Command extends Commander {
  /** Runs when no other is named. */
  defaultSubcommand: Command | undefined;
  #load: (() => Promise<CommandFile>) | undefined;
  #commandAfterDashes: 'required' | 'optional' | undefined;
  #passesWordsOn = false;
  readonly #takeFlagAsValue = new Set<string>();

  override createCommand(name?: string): Command {
    return new Command(name).helpCommand(false).enablePositionalOptions();
  }

  subcommand(name: string, summary: string, options?: { isDefault: boolean }): Command {
    const command = this.createCommand(name).copyInheritedSettings(this).helpCommand(false);
    this.addCommand(command.summary(summary).description(`${summary}.`), options);
    if (options?.isDefault) this.defaultSubcommand = command;
    return command;
  }

  get subcommands(): Command[] {
    return this.commands.filter((command) => command instanceof Command);
  }

  subcommandNamed(name: string): Command | undefined {
    return this.subcommands.find((command) => command.name() === name || command.aliases().includes(name));
  }

  /** The outermost command, `envhop`. */
  get program(): Command {
    return this.parent instanceof Command ? this.parent.program : this;
  }

  /** Leaves the rest of the declaration to a file, which is loaded only if this command is used. */
  declaredIn(load: () => Promise<CommandFile>): this {
    this.#load = load;
    return this;
  }

  async load(): Promise<this> {
    const load = this.#load;
    this.#load = undefined;
    (await load?.())?.declare(this);
    return this;
  }

  /** The action gets each argument and then the options, and returns the exit code. */
  runs<Values extends unknown[]>(action: (...values: Values) => number | Promise<number>): this {
    return this.action(async (...values) => {
      process.exitCode = await action(...(values as Values));
    });
  }

  examples(...lines: readonly string[]): this {
    return this.addHelpText('after', `\nExamples:\n${lines.map((line) => `  ${line}`).join('\n')}`);
  }

  /** The words after `--` are a command to run. The action gets them as the option `argv`. */
  commandAfterDashes(need: 'required' | 'optional'): this {
    this.#commandAfterDashes = need;
    return this.usage(`${this.usage()} ${need === 'required' ? '-- <command...>' : '[-- <command...>]'}`);
  }

  get runsCommandAfterDashes(): boolean {
    return this.#commandAfterDashes !== undefined || this.#passesWordsOn;
  }

  /** For a command whose words another parser reads. Its one argument gets all of them, `--` too, as they were typed. */
  passesWordsOn(): this {
    this.#passesWordsOn = true;
    return this;
  }

  /** Lets this option's value be a separate word that starts with a dash. */
  takesFlagAsValue(option: string): this {
    this.#takeFlagAsValue.add(option);
    return this;
  }

  /** What was given for an option, by its long flag. */
  valuesOf(flag: string): string[] {
    const option = this.options.find(({ long }) => long === flag);
    return option ? [this.getOptionValue(option.attributeName()) ?? []].flat() : [];
  }

  override parseOptions(words: string[]): ParseOptionsResult {
    if (this.#passesWordsOn) {
      return ['--help', '-h'].includes(words[0] ?? '')
        ? { operands: [], unknown: words }
        : { operands: words, unknown: [] };
    }
    const dashes = words.includes('--') ? words.indexOf('--') : words.length;
    const own = words.slice(0, dashes);
    this.#refuseFlagsAsValues(words.slice(0, dashes + 1));
    if (!this.#commandAfterDashes) return super.parseOptions(words);
    refuseAlteredWords(words);
    const [parsed, argv] = [super.parseOptions(own), words.slice(dashes + 1)];
    const lacksCommand = this.#commandAfterDashes === 'required' && argv.length === 0;
    // An unknown flag, or --help, has its own answer.
    if (lacksCommand && parsed.unknown.length === 0) throw this.#wrongForm();
    this.setOptionValue('argv', argv);
    return parsed;
  }

  override error(message: string, { code }: ErrorOptions = {}): never {
    if (code === 'commander.missingArgument' || code === 'commander.excessArguments') throw this.#wrongForm();
    const [, problem = '', suggestion = ''] = /^(?:error: )?(.*?)\.?(?:\n\((Did you mean .*)\))?$/s.exec(message) ?? [];
    const sentence = `${visibleLine(
      problem.replace(/^./, (first) => first.toUpperCase()),
      300,
    )}.`;
    throw new UsageError([sentence, suggestion, this.#seeHelp()].filter(Boolean).join(' '));
  }

  override help(context?: HelpContext | ((text: string) => string)): never {
    if (typeof context === 'function' || !context?.error) return super.help();
    const names = this.commands.map((command) => command.name());
    throw new UsageError(`Follow it with one of ${names.join(', ')}. ${this.#seeHelp()}`);
  }

  /** commander would take `--check` for the pattern in `land --fence $UNSET --check`, and so push. */
  #refuseFlagsAsValues(words: readonly string[]): void {
    for (let index = 0; index < words.length; index++) {
      const flag = this.options.find(({ long, required }) => required && long === words[index])?.long;
      if (flag === undefined || !/^-./.test(words[++index] ?? '') || this.#takeFlagAsValue.has(flag)) continue;
      throw new UsageError(`${flag} needs a value. Write one that starts with a dash as ${flag}=VALUE.`);
    }
  }

  #wrongForm(): UsageError {
    return new UsageError(`Write it as: ${this.#path()} ${this.usage().split('\n')[0]}`);
  }

  #seeHelp(): string {
    return `See \`${this.#path()} --help\`.`;
  }

  #path(): string {
    return this.parent instanceof Command ? `${this.parent.#path()} ${this.name()}` : this.name();
  }
}
