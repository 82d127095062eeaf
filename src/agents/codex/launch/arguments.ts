/** One of Codex's flags, by its long name, with the words as they were typed. */
export interface Flag {
  readonly name: string;
  readonly values: readonly string[];
  readonly words: readonly string[];
}

export interface CodexArguments {
  /** Such as `[]` for the TUI, `['exec', 'resume']` or `['login']`. */
  readonly command: readonly string[];
  readonly flags: readonly Flag[];
  readonly positionals: readonly string[];
}

const ALIASES: Record<string, string> = {
  '-a': '--ask-for-approval',
  '-c': '--config',
  '-C': '--cd',
  '-h': '--help',
  '-i': '--image',
  '-m': '--model',
  '-o': '--output-last-message',
  '-p': '--profile',
  '-s': '--sandbox',
  '-V': '--version',
  '--experimental-json': '--json',
  '--yolo': '--dangerously-bypass-approvals-and-sandbox',
};

/** envhop's, not Codex's. */
export const OWN_FLAGS = ['--allow', '--unconfined', '--target', '--target-cwd', '--target-env', '--runtime'];

const words = (text: string) => new Set(text.split(/\s+/));

const TAKES_VALUE = words(`--add-dir --ask-for-approval --base --cd --color --commit --config --cyber-access-program
  --disable --enable --env --image --local-provider --model --output-last-message --output-schema --profile --remote
  --remote-auth-token-env --sandbox --thread-source --title ${OWN_FLAGS.join(' ')}`);

const COMMANDS = words(`agents app app-server apply archive cloud completion debug delete doctor exec exec-server
  features fork help login logout mcp mcp-server migrate-nfs-db migrate-rollouts plugin queue remote-control resume
  review sandbox unarchive update`);

const EXEC_COMMANDS = words('fork help resume review');

/** Reads a command line as Codex does. An unknown flag counts as one with no value, for Codex to judge. */
export function parseArguments(argv: readonly string[]): CodexArguments {
  const command: string[] = [];
  const flags: Flag[] = [];
  const positionals: string[] = [];
  const rest = [...argv];
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    const name = word === 'e' && command.length === 0 ? 'exec' : word;
    const commands = command.length === 0 ? COMMANDS : command.join() === 'exec' ? EXEC_COMMANDS : undefined;
    if (word === '--') positionals.push(...rest.splice(0));
    else if (isFlag(word)) flags.push(readFlag(word, rest, command.length < 2));
    else if (positionals.length === 0 && commands?.has(name)) command.push(name);
    else positionals.push(word);
  }
  return { command, flags, positionals };
}

const isFlag = (word: string): boolean => word.startsWith('-') && word !== '-';

function readFlag(word: string, rest: string[], takesManyImages: boolean): Flag {
  const [, typed = word, attached] = /^(--[^=]+)=(.*)$/s.exec(word) ?? /^(-[^-])=?(.+)$/s.exec(word) ?? [];
  const name = ALIASES[typed] ?? typed;
  if (!TAKES_VALUE.has(name)) return { name, values: [], words: [word] };
  if (attached !== undefined) return { name, values: [attached], words: [word] };
  const available = rest.some(isFlag) ? rest.findIndex(isFlag) : rest.length;
  const values = rest.splice(0, name === '--image' && takesManyImages ? available : Math.min(available, 1));
  return { name, values, words: [word, ...values] };
}

export const lacksValue = (flag: Flag): boolean => TAKES_VALUE.has(flag.name) && flag.values.length === 0;

export const valuesOf = ({ flags }: CodexArguments, name: string): string[] =>
  flags.filter((flag) => flag.name === name).flatMap((flag) => flag.values);

export const lastValue = (args: CodexArguments, name: string): string | undefined => valuesOf(args, name).at(-1);

export const hasFlag = ({ flags }: CodexArguments, name: string): boolean => flags.some((flag) => flag.name === name);
