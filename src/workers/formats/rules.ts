// `control-room.json`. The guard loads this on every command, so it does without a schema library.

import { join } from 'node:path';
import { EnvhopError, messageOf } from '../../base/error.ts';
import { isObject } from '../../base/json.ts';
import { plainLine } from '../../base/text.ts';
import { visibleLine } from '../../base/visible.ts';
import { readText } from '../../config/read-text.ts';
import { nearMiss } from './near-miss.ts';

export const RULES_FILE = 'control-room.json';

const KEYS = ['integration_branch', 'branch_prefix', 'profile_variable'];

export interface Rules {
  readonly integrationBranch: string;
  readonly branchPrefix: string;
  readonly profileVariable: string;
}

export const readRules = (root: string): Rules => parseRules(readText(join(root, RULES_FILE)));

/** With no file, the protocol's defaults hold. */
export function parseRules(text: string | undefined, defaultBranch = 'main'): Rules {
  const data = parseObject(text ?? '{}');
  for (const key of unknownKeys(data)) {
    const meant = nearMiss(key, KEYS);
    if (meant === undefined || meant in data) continue;
    throw new EnvhopError(
      'invalid-settings',
      `${RULES_FILE}: "${visibleLine(key, 80)}" is an unknown key. Write ${meant}.`,
    );
  }
  const read = (key: string, fallback: string, isValid: (value: string) => boolean, what: string): string => {
    const value = key in data ? data[key] : fallback;
    if (typeof value === 'string' && value !== '' && isValid(value)) return value;
    throw new EnvhopError('invalid-settings', `${RULES_FILE}: ${key} must be ${what}, such as "${fallback}".`);
  };
  return {
    integrationBranch: read('integration_branch', defaultBranch, isBranchName, 'a branch name'),
    branchPrefix: read(
      'branch_prefix',
      'claude/',
      (prefix) => isBranchName(`${prefix}x`),
      'the start of a branch name',
    ),
    profileVariable: read('profile_variable', 'CR_PROFILE', (name) => /^[a-z_]\w*$/i.test(name), 'a variable name'),
  };
}

/** The protocol lets other tools keep keys here, so these are no errors. */
export function unknownKeyWarnings(text: string | undefined): string[] {
  const keys = unknownKeys(parseObject(text ?? '{}')).map((key) => `"${key}"`);
  if (keys.length === 0) return [];
  return [
    `Warning: envhop ignores ${visibleLine(keys.join(', '), 300)} in ${RULES_FILE}. It knows ${KEYS.join(', ')}.`,
  ];
}

/** `$schema`, `_comment` and `//` are notes. */
const unknownKeys = (data: object): string[] =>
  Object.keys(data).filter((key) => !KEYS.includes(key) && !/^(\$schema|[$_]comment|\/\/)$/.test(key));

/** The rules of `git check-ref-format --branch`. */
export const isBranchName = (name: string): boolean =>
  !/^$|^@$|^HEAD$|^[-/]|[/.]$|(^|\/)\.|\.\.|\/\/|\.lock(\/|$)|@\{|[\s\p{Cc}~^:?*[\\]/u.test(name);

function parseObject(text: string): Record<string, unknown> {
  let data: unknown;
  try {
    data = JSON.parse(text);
  } catch (error) {
    throw new EnvhopError('invalid-settings', `${RULES_FILE} is not JSON: ${plainLine(messageOf(error))}.`, {
      cause: error,
    });
  }
  if (!isObject(data)) throw new EnvhopError('invalid-settings', `${RULES_FILE} must hold one JSON object.`);
  return data;
}
