// `control-room.json`. The guard loads this on every command, so it does without a schema library.
import { join } from 'node:path';
import { EnvhopError, messageOf } from '../../base/error.ts';
import { plainLine } from '../../base/text.ts';
import { readText } from '../../config/read-text.ts';

export const RULES_FILE = 'control-room.json';

export interface Rules {
  readonly integrationBranch: string;
  readonly branchPrefix: string;
  readonly profileVariable: string;
}

export const readRules = (root: string): Rules => parseRules(readText(join(root, RULES_FILE)));

/** With no file, the protocol's defaults hold. */
export function parseRules(text: string | undefined): Rules {
  const data = parseObject(text ?? '{}');
  const read = (key: string, fallback: string, isValid: (value: string) => boolean, what: string): string => {
    const value = key in data ? data[key] : fallback;
    if (typeof value === 'string' && value !== '' && isValid(value)) return value;
    throw new EnvhopError('invalid-settings', `${RULES_FILE}: ${key} must be ${what}, such as "${fallback}".`);
  };
  return {
    integrationBranch: read('integration_branch', 'main', isBranchName, 'a branch name'),
    branchPrefix: read(
      'branch_prefix',
      'claude/',
      (prefix) => isBranchName(`${prefix}x`),
      'the start of a branch name',
    ),
    profileVariable: read('profile_variable', 'CR_PROFILE', (name) => /^[a-z_]\w*$/i.test(name), 'a variable name'),
  };
}

/** The rules of `git check-ref-format --branch`. */
export const isBranchName = (name: string): boolean =>
  !/^$|^@$|^HEAD$|^[-/]|[/.]$|(^|\/)\.|\.\.|\/\/|\.lock(\/|$)|@\{|[\s\p{Cc}~^:?*[\\]/u.test(name);

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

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
