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
  /** What to review, for a `review` that runs as `exec`. */
  readonly review?: Readonly<Record<string, unknown>>;
}

/** How to read words that the tables here lack, such as those of a newer Codex. */
export interface Vocabulary {
  isCommand(command: readonly string[], word: string): boolean;
  /** How many of the words that follow it a flag can take. */
  valueCount(command: readonly string[], flag: string): number;
}

const NOTHING_NEW: Vocabulary = { isCommand: () => false, valueCount: () => 0 };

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
export const OWN_FLAGS = [
  '--allow',
  '--unconfined',
  '--create',
  '--target',
  '--bring',
  '--target-cwd',
  '--target-env',
  '--runtime',
];

const words = (text: string) => new Set(text.split(/\s+/));

const TAKES_VALUE = words(`--add-dir --ask-for-approval --base --cd --color --commit --config --cyber-access-program
  --disable --enable --env --image --local-provider --model --output-last-message --output-schema --profile --remote
  --remote-auth-token-env --sandbox --thread-source --title ${OWN_FLAGS.filter((flag) => flag !== '--bring').join(' ')}`);

const TAKES_NO_VALUE = words(`--all --approve-for-me --bring --cloud --dangerously-bypass-approvals-and-sandbox
  --dangerously-bypass-hook-trust --ephemeral --help --ignore-rules --ignore-user-config --include-non-interactive --json
  --last --no-alt-screen --no-daemon --oss --search --skip-git-repo-check --strict-config --trust --version --worktree`);

const COMMANDS = words(`agents app app-server apply archive cloud completion debug delete doctor exec exec-server
  execpolicy features fork git-credential help login logout mcp mcp-server migrate-nfs-db migrate-rollouts plugin queue
  remote-control responses-api-proxy resume review sandbox tcp-tunnel unarchive update`);

const EXEC_COMMANDS = words('fork help resume review');

const CONVERSATIONS = ['', 'resume', 'fork', 'agents', 'exec', 'exec resume', 'exec fork'];

/** The other commands, such as `login` or `review`, have no thread to move, and go to Codex as they were typed. */
export const isConversation = (command: readonly string[]): boolean => CONVERSATIONS.includes(command.join(' '));

export const isKnownCommand = ([first = '', second]: readonly string[]): boolean =>
  second === undefined ? first === '' || COMMANDS.has(first) : EXEC_COMMANDS.has(second);

/** Reads a command line as Codex does. Without a vocabulary, an unknown flag counts as one with no value. */
export function parseArguments(argv: readonly string[], vocabulary = NOTHING_NEW): CodexArguments {
  const command: string[] = [];
  const flags: Flag[] = [];
  const positionals: string[] = [];
  const rest = [...argv];
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    const name = word === 'e' && command.length === 0 ? 'exec' : word;
    if (word === '--') positionals.push(...rest.splice(0));
    else if (isFlag(word)) flags.push(readFlag(word, rest, command, vocabulary));
    else if (positionals.length === 0 && isCommand(name, command, vocabulary)) command.push(name);
    else positionals.push(word);
  }
  return { command, flags, positionals };
}

const isFlag = (word: string): boolean => word.startsWith('-') && word !== '-';

function isCommand(word: string, command: readonly string[], vocabulary: Vocabulary): boolean {
  const known = command.length === 0 ? COMMANDS : command.join() === 'exec' ? EXEC_COMMANDS : undefined;
  if (!known) return false;
  return known.has(word) || (/^[a-z][a-z\d-]*$/.test(word) && vocabulary.isCommand([...command], word));
}

function readFlag(word: string, rest: string[], command: readonly string[], vocabulary: Vocabulary): Flag {
  const [, typed = word, attached] = /^(--[^=]+)=(.*)$/s.exec(word) ?? /^(-[^-])=?(.+)$/s.exec(word) ?? [];
  const name = ALIASES[typed] ?? typed;
  if (attached !== undefined) return { name, values: TAKES_VALUE.has(name) ? [attached] : [], words: [word] };
  const available = rest.some(isFlag) ? rest.findIndex(isFlag) : rest.length;
  const values = rest.splice(0, available && Math.min(available, valueCount(name, command, vocabulary)));
  return { name, values, words: [word, ...values] };
}

function valueCount(name: string, command: readonly string[], vocabulary: Vocabulary): number {
  if (name === '--image' && command.length < 2) return Infinity;
  if (TAKES_VALUE.has(name)) return 1;
  const isNew = !TAKES_NO_VALUE.has(name) && /^--?[a-z\d][a-z\d-]*$/i.test(name);
  return isNew && isConversation(command) ? vocabulary.valueCount([...command], name) : 0;
}

export const lacksValue = (flag: Flag): boolean => TAKES_VALUE.has(flag.name) && flag.values.length === 0;

export const valuesOf = ({ flags }: CodexArguments, name: string): string[] =>
  flags.filter((flag) => flag.name === name).flatMap((flag) => flag.values);

export const lastValue = (args: CodexArguments, name: string): string | undefined => valuesOf(args, name).at(-1);

export const hasFlag = ({ flags }: CodexArguments, name: string): boolean => flags.some((flag) => flag.name === name);
