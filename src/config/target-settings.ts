// The tables `[targets."PATTERN"]` of config.toml.

import { EnvhopError } from '../base/error.ts';
import { isObject } from '../base/json.ts';
import { plainLine } from '../base/text.ts';

export interface TargetTable {
  /** As it was typed. */
  readonly pattern: string;
  readonly cwd: string | undefined;
  readonly setup: string | undefined;
  /** Names of local variables. */
  readonly passEnv: readonly string[];
}

/** In characters, for a model's setup too. */
export const MAX_SETUP = 16_000;

/** `settings` are the names that belong above every table. */
export function readTargetTables(tables: unknown, file: string, settings: readonly string[]): TargetTable[] {
  const example = 'Write a heading such as [targets."ssh:gpu*"], and cwd, setup or pass_env under it.';
  if (!isObject(tables) || !Object.values(tables).every(isObject))
    throw new EnvhopError('invalid-settings', `${file}: targets holds one table for each pattern. ${example}`);
  return Object.entries(tables).map(([pattern, table]) => {
    const refuse = (fault: string) =>
      new EnvhopError('invalid-settings', `${file}, under [targets."${plainLine(pattern, 80)}"]: ${fault}`);
    const { cwd, setup, pass_env: passEnv = [], ...rest } = table as Record<string, unknown>;
    const [unknown] = Object.keys(rest);
    if (unknown !== undefined && settings.includes(unknown))
      throw refuse(`${unknown} is a setting. Move it above the first table.`);
    if (unknown !== undefined)
      throw refuse(`unknown key "${plainLine(unknown, 80)}". There are cwd, setup and pass_env.`);
    if (cwd !== undefined && (typeof cwd !== 'string' || cwd === '')) throw refuse('cwd must be a folder in quotes.');
    if (setup !== undefined && (typeof setup !== 'string' || setup.length > MAX_SETUP))
      throw refuse(`setup must be shell text in quotes, of at most ${MAX_SETUP} characters.`);
    // A wrong entry is not quoted, since it may be NAME=VALUE.
    if (!Array.isArray(passEnv) || !passEnv.every((name) => typeof name === 'string' && /^[A-Za-z_]\w*$/.test(name)))
      throw refuse('pass_env must list the names of variables, as in ["HF_TOKEN"], with no "$", "*" or "=".');
    return { pattern, cwd, setup: setup?.replaceAll('\r\n', '\n'), passEnv };
  });
}
