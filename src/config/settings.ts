import { EnvhopError } from '../base/error.ts';
import { settingsFile } from '../base/folders.ts';
import { plainLine } from '../base/text.ts';
import { readText } from './read-text.ts';
import { parseToml } from './toml.ts';

export const RUNTIME_CHOICES = ['auto', 'codex', 'shell'] as const;
export type RuntimeChoice = (typeof RUNTIME_CHOICES)[number];

export interface Settings {
  /** How long each hop may take to answer. */
  readonly connectSeconds: number;
  /** Short names, in lower case, and the text of the target that each stands for. */
  readonly names: ReadonlyMap<string, string>;
  /** The text of a pattern, and Codex's runtime in the targets that match it. */
  readonly runtimes: readonly (readonly [string, RuntimeChoice])[];
}

const DEFAULT_CONNECT_SECONDS = 15;

// Checked by hand: `envhop exec` starts through here, and a schema library would double its start.
export function readSettings(): Settings {
  const file = settingsFile();
  const table = parseToml(readText(file) ?? '', file);
  const { version = 1, connect_timeout: seconds = DEFAULT_CONNECT_SECONDS, names = {}, runtimes = {}, ...rest } = table;
  const [unknown] = Object.keys(rest);
  if (version !== 1) throw new EnvhopError(`${file}: this envhop reads version = 1. Correct it, or update envhop.`);
  if (unknown !== undefined) {
    const known = 'There are connect_timeout, and the tables [names] and [runtimes].';
    throw new EnvhopError(`${file}: unknown setting "${plainLine(unknown, 80)}". ${known}`);
  }
  if (typeof seconds !== 'number' || !Number.isInteger(seconds) || seconds < 1 || seconds > 600) {
    throw new EnvhopError(`${file}: connect_timeout must be a whole number of seconds from 1 to 600, without quotes.`);
  }
  return { connectSeconds: seconds, names: readNames(names, file), runtimes: readRuntimes(runtimes, file) };
}

const isTable = (value: unknown): value is object =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

function readRuntimes(table: unknown, file: string): Settings['runtimes'] {
  const example =
    'Write a line such as "ssh:*>docker:*" = "shell" under [runtimes]; the others are "auto" and "codex".';
  if (!isTable(table)) throw new EnvhopError(`${file}: runtimes must be a table. ${example}`);
  return Object.entries(table).map(([pattern, value]) => {
    const choice = RUNTIME_CHOICES.find((known) => known === String(value).toLowerCase());
    if (!choice) throw new EnvhopError(`${file}: "${plainLine(pattern, 80)}" names no runtime. ${example}`);
    return [pattern, choice];
  });
}

function readNames(table: unknown, file: string): Map<string, string> {
  const example = 'Write a line such as gpu = "ssh:box>docker:app" under [names].';
  if (!isTable(table)) throw new EnvhopError(`${file}: names must be a table. ${example}`);
  const names = new Map<string, string>();
  for (const [name, text] of Object.entries(table)) {
    const refuse = (fault: string) => new EnvhopError(`${file}: the name "${plainLine(name, 80)}" ${fault}`);
    if (name === 'connect_timeout' || name === 'version') throw refuse('is a setting. Move it above [names].');
    if (!/^[a-z0-9][\w-]*$/i.test(name)) throw refuse('may hold only letters, digits, "_" and "-".');
    if (typeof text !== 'string') throw refuse(`needs a target in quotes, and cannot hold a dot. ${example}`);
    if (names.has(name.toLowerCase())) throw refuse('is there twice; letter case does not count.');
    names.set(name.toLowerCase(), text);
  }
  return names;
}
