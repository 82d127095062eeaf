import { parseDuration } from '../base/duration.ts';
import { EnvhopError } from '../base/error.ts';
import { settingsFile } from '../base/folders.ts';
import { isObject } from '../base/json.ts';
import { plainLine } from '../base/text.ts';
import { readText } from './read-text.ts';
import { readTargetTables, type TargetTable } from './target-settings.ts';
import { readTemplates, type Template } from './templates.ts';
import { parseToml } from './toml.ts';

export const RUNTIME_CHOICES = ['auto', 'codex', 'shell'] as const;
export type RuntimeChoice = (typeof RUNTIME_CHOICES)[number];

export interface Settings {
  /** How long each hop may take to answer. */
  readonly connectSeconds: number;
  /** The same, when someone has pressed Tab. */
  readonly completionSeconds: number;
  /** How long an ssh connection stays open after its last use; 0 closes it with the process. */
  readonly keepSeconds: number;
  /** Whether the port forwards in the user's ssh config are made. */
  readonly sshForwards: boolean;
  /** Short names, in lower case, and the text of the target that each stands for. */
  readonly names: ReadonlyMap<string, string>;
  /** The text of a pattern, and Codex's runtime in the targets that match it. */
  readonly runtimes: readonly (readonly [string, RuntimeChoice])[];
  readonly targets: readonly TargetTable[];
  /** By name, in lower case. */
  readonly templates: ReadonlyMap<string, Template>;
  /** How many leases one conversation may hold. */
  readonly maxLeases: number;
}

const SETTINGS = ['version', 'connect_timeout', 'completion_timeout', 'keep_connection', 'ssh_forwards', 'max_leases'];
const DEFAULT_MAX_LEASES = 8;
const DEFAULT_CONNECT_SECONDS = 15;
const DEFAULT_COMPLETION_SECONDS = 3;
const MAX_KEEP_SECONDS = 7 * 24 * 3600;

// Checked by hand: `envhop exec` starts through here, and a schema library would double its start.
export function readSettings(): Settings {
  const file = settingsFile();
  const table = parseToml(readText(file, 'invalid-settings') ?? '', file);
  const { version = 1, connect_timeout: seconds = DEFAULT_CONNECT_SECONDS, names = {}, runtimes = {}, ...more } = table;
  const { keep_connection: keep = false, ssh_forwards: sshForwards = false, targets = {}, ...others } = more;
  const { templates = {}, max_leases: maxLeases = DEFAULT_MAX_LEASES, ...last } = others;
  const { completion_timeout: completionSeconds = DEFAULT_COMPLETION_SECONDS, ...rest } = last;
  const [unknown] = Object.keys(rest);
  checkVersion(version, file);
  if (unknown !== undefined) {
    const known =
      'There are connect_timeout, completion_timeout, keep_connection, ssh_forwards and max_leases, ' +
      'and the tables [names], [runtimes], [targets] and [templates].';
    throw new EnvhopError('invalid-settings', `${file}: unknown setting "${plainLine(unknown, 80)}". ${known}`);
  }
  if (typeof sshForwards !== 'boolean') {
    throw new EnvhopError('invalid-settings', `${file}: ssh_forwards must be true or false, without quotes.`);
  }
  if (typeof maxLeases !== 'number' || !Number.isInteger(maxLeases) || maxLeases < 0) {
    throw new EnvhopError('invalid-settings', `${file}: max_leases must be a whole number, without quotes.`);
  }
  return {
    connectSeconds: readTimeout('connect_timeout', seconds, file),
    completionSeconds: readTimeout('completion_timeout', completionSeconds, file),
    keepSeconds: readKeepSeconds(keep, file),
    sshForwards,
    names: readNames(names, file),
    runtimes: readRuntimes(runtimes, file),
    targets: readTargetTables(targets, file, SETTINGS),
    templates: readTemplates(templates, file, SETTINGS),
    maxLeases,
  };
}

function checkVersion(version: unknown, file: string): void {
  if (version === 1) return;
  const problem =
    typeof version === 'number' && version > 1
      ? `version = ${version} is for a newer envhop. Correct it, or update envhop.`
      : 'version must be 1, without quotes.';
  throw new EnvhopError('invalid-settings', `${file}: ${problem}`);
}

/** In TOML, a line that is added at the end of the file belongs to the last table. */
function refuseSettingsIn(table: object, name: string, file: string): void {
  const setting = SETTINGS.find((key) => key in table);
  if (setting) throw new EnvhopError('invalid-settings', `${file}: ${setting} is a setting. Move it above [${name}].`);
}

function readTimeout(name: string, value: unknown, file: string): number {
  if (typeof value === 'number' && Number.isInteger(value) && value >= 1 && value <= 600) return value;
  const problem = 'must be a whole number of seconds from 1 to 600, without quotes';
  throw new EnvhopError('invalid-settings', `${file}: ${name} ${problem}.`);
}

function readKeepSeconds(value: unknown, file: string): number {
  const seconds = value === false ? 0 : typeof value === 'string' ? parseDuration(value) : undefined;
  if (seconds !== undefined && seconds <= MAX_KEEP_SECONDS) return seconds;
  const example = 'such as "10m" or "8h", up to "7d", or false';
  throw new EnvhopError('invalid-settings', `${file}: keep_connection must be a time in quotes, ${example}.`);
}

function readRuntimes(table: unknown, file: string): Settings['runtimes'] {
  const example =
    'Write a line such as "ssh:*>docker:*" = "shell" under [runtimes]; the others are "auto" and "codex".';
  if (!isObject(table)) throw new EnvhopError('invalid-settings', `${file}: runtimes must be a table. ${example}`);
  refuseSettingsIn(table, 'runtimes', file);
  return Object.entries(table).map(([pattern, value]) => {
    const choice = RUNTIME_CHOICES.find((known) => known === String(value).toLowerCase());
    if (!choice)
      throw new EnvhopError('invalid-settings', `${file}: "${plainLine(pattern, 80)}" names no runtime. ${example}`);
    return [pattern, choice];
  });
}

function readNames(table: unknown, file: string): Map<string, string> {
  const example = 'Write a line such as gpu = "ssh:box>docker:app" under [names].';
  if (!isObject(table)) throw new EnvhopError('invalid-settings', `${file}: names must be a table. ${example}`);
  refuseSettingsIn(table, 'names', file);
  const names = new Map<string, string>();
  for (const [name, text] of Object.entries(table)) {
    const refuse = (fault: string) =>
      new EnvhopError('invalid-settings', `${file}: the name "${plainLine(name, 80)}" ${fault}`);
    if (!/^[a-z0-9][\w-]*$/i.test(name)) throw refuse('may hold only letters, digits, "_" and "-".');
    if (typeof text !== 'string') throw refuse(`needs a target in quotes, and cannot hold a dot. ${example}`);
    if (names.has(name.toLowerCase())) throw refuse('is there twice; letter case does not count.');
    names.set(name.toLowerCase(), text);
  }
  return names;
}
