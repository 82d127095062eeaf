import { EnvhopError } from '../base/error.ts';
import { plainLine } from '../base/text.ts';
import type { CommandOptions } from '../machine/programs.ts';
import { AGENT_HOMES, INSIDE } from './container.ts';

export const OWN_PROGRAMS = `${INSIDE.home}/.local/bin`;

/** Takes `NAME`, for this process's value, or `NAME=VALUE`. */
export function parseVariable(text: string): [name: string, value: string] {
  const [, name, value = process.env[name ?? '']] = /^([A-Za-z_]\w*)(?:=(.*))?$/s.exec(text) ?? [];
  if (!name)
    throw new EnvhopError(
      'invalid-input',
      `--env takes NAME or NAME=VALUE, not "${plainLine(text.split('=')[0] ?? '', 40)}".`,
    );
  if (Object.hasOwn(AGENT_HOMES, name)) {
    throw new EnvhopError(
      'invalid-input',
      `A sandbox sets ${name} itself, which is how it keeps conversations. Leave out that --env.`,
    );
  }
  if (value === undefined)
    throw new EnvhopError('invalid-input', `--env ${name}: that variable is not set here. Export it first.`);
  return [name, value];
}

/** The names among the values of `--env`: those that stand alone, and those that are given a value. */
export const namesOf = (words: readonly string[]) => ({
  variables: words.filter((word) => !word.includes('=')),
  assigned: words.flatMap((word) => /^\w+(?==)/.exec(word) ?? []),
});

/** How a command runs in a sandbox. Its variables travel on the link, so Docker never records them. */
export const commandOptions = (variables: ReadonlyMap<string, string>): CommandOptions => ({
  cwd: INSIDE.workspace,
  programsFolder: OWN_PROGRAMS,
  env: Object.fromEntries(variables),
});
