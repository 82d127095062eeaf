// Short names are a way to type a target. What is stored, granted and shown is always the whole id.
import { EnvhopError, messageOf } from '../base/error.ts';
import { settingsFile } from '../base/folders.ts';
import { readSettings } from '../config/settings.ts';
import { HOP_KINDS } from './kinds.ts';
import { type Pattern, parsePattern } from './pattern.ts';
import { LOCAL, parseTarget, type Target } from './target.ts';

/** Parses what a person or a model typed: an id, whose first hop may be a short name. */
export const resolveTarget = (text: string): Target => parseTarget(expandName(text));

export const resolvePattern = (text: string): Pattern => parsePattern(expandName(text));

/** The file is read each time, so that a new name works in a running conversation. */
export function shortNames(): Map<string, Target> {
  return new Map([...readSettings().names].map(([name, text]) => [name, parseNamed(name, text)]));
}

function expandName(text: string): string {
  const [, name, rest = ''] = /^\s*([\w-]+)\s*([>+].*)?$/s.exec(text) ?? [];
  const named = name === undefined || name === LOCAL.id ? undefined : shortNames().get(name.toLowerCase());
  return named ? named.id + rest : text;
}

function parseNamed(name: string, text: string): Target {
  try {
    if (name === LOCAL.id || HOP_KINDS.some(({ kind }) => kind === name)) {
      throw new EnvhopError('invalid-settings', 'that word has a meaning of its own. Choose another.');
    }
    return parseTarget(text);
  } catch (error) {
    throw new EnvhopError('invalid-settings', `${settingsFile()}, the name "${name}": ${messageOf(error)}`, {
      cause: error,
    });
  }
}
