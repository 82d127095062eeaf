import { EnvhopError } from '../base/error.ts';
import { plainLine } from '../base/text.ts';
import { readSettings } from '../config/settings.ts';
import { HOP_KINDS } from './kinds.ts';
import { resolveTarget } from './names.ts';
import { LOCAL, type Target } from './target.ts';

const MAX_COLONS = 64;

/**
 * Reads `TARGET:PATH`. Text that starts with no hop kind and no short name is a path alone.
 * Ids hold colons too, so the path starts at the first `:/`, `:~` or `:.` that follows a whole id, if there is one.
 */
export function splitLocation(text: string): { readonly target: Target | undefined; readonly path: string } {
  const start = /^([\w-]+)(?::|[>+].*:)/s.exec(text)?.[1]?.toLowerCase();
  const isKind = HOP_KINDS.some(({ kind }) => kind === start);
  if (start === undefined || !(isKind || start === LOCAL.id || readSettings().names.has(start))) {
    return { target: undefined, path: text };
  }
  const cuts = [...text.matchAll(/:/g)].slice(isKind ? 1 : 0, MAX_COLONS).map(({ index }) => index);
  const pathAt = (cut: number) => text.slice(cut + 1);
  const marked = cuts.filter((cut) => /^([/~.]|$)/.test(pathAt(cut)));
  // A port, or a further hop, is still part of the id.
  const relative = cuts.filter((cut) => !/^\d+([:>+]|$)/.test(pathAt(cut)) && !continuesId(pathAt(cut)));
  let firstError: unknown;
  for (const cut of [...marked, ...relative]) {
    try {
      return { target: resolveTarget(text.slice(0, cut)), path: pathAt(cut) || '.' };
    } catch (error) {
      firstError ??= error;
    }
  }
  if (firstError) throw firstError;
  const shown = plainLine(text, 120);
  throw new EnvhopError(
    'invalid-input',
    `"${shown}" names no path. Write ${shown}:/PATH, or ./${shown} for a file here.`,
  );
}

const continuesId = (text: string): boolean => HOP_KINDS.some(({ kind }) => new RegExp(`[>+]${kind}:`, 'i').test(text));
