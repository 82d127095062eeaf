// Short names are a way to type a target. What is stored, granted and shown is always the whole id.
import { EnvhopError, messageOf } from '../base/error.ts';
import { settingsFile } from '../base/folders.ts';
import { traceDropped } from '../base/trace.ts';
import { readSettings } from '../config/settings.ts';
import { HOP_KINDS } from './kinds.ts';
import { type Pattern, parsePattern } from './pattern.ts';
import { LOCAL, parseTarget, type Target } from './target.ts';

/** Parses what a person or a model typed: an id, whose first hop may be a short name. */
export const resolveTarget = (text: string): Target => parseTarget(expandName(text));

export const resolvePattern = (text: string): Pattern => parsePattern(expandName(text));

/** The file is read each time, so that a new name works in a running conversation. A wrong name is left out. */
export function shortNames(onProblem?: (message: string) => void): Map<string, Target> {
  const targets = new Map<string, Target>();
  for (const [name, text] of readSettings().names) {
    try {
      targets.set(name, parseNamed(name, text));
    } catch (error) {
      if (onProblem) onProblem(messageOf(error));
      else traceDropped('listing short names', error);
    }
  }
  return targets;
}

function expandName(text: string): string {
  const [, typed, rest = ''] = /^\s*([\w-]+)\s*([>+].*)?$/s.exec(text) ?? [];
  if (typed === undefined) return text;
  const name = typed.toLowerCase();
  // Whoever gave `local` another meaning does not want the call to run here.
  const named = name === LOCAL.id ? meaningGivenToLocal() : readSettings().names.get(name);
  return named === undefined ? text : parseNamed(name, named).id + rest;
}

function meaningGivenToLocal(): string | undefined {
  try {
    return readSettings().names.get(LOCAL.id);
  } catch (error) {
    // A file that is being edited must not keep a running thread from coming back.
    traceDropped('reading the settings for local', error);
    return undefined;
  }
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
