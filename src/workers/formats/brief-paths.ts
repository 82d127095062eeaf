// The paths of a brief, as people write them.
import { EnvhopError } from '../../base/error.ts';
import { plainLine } from '../../base/text.ts';

const REMARK = /(?<=\s)\((?:[^()]|\([^()]*\))*\)(?=\s|$)/g;
const INDENTED = /^[ \t\u00a0]+\S/;
const BULLET = /^(?:[-*+•]|\d+[.)])\s+(?:\[[ xX]\]\s+)?/;

export function pathsIn(text: string): string[] {
  if (/^none\.?$/i.test(text)) return [];
  const words = (text.match(/\S+/g) ?? []).map((word) => word.replace(/,$|(?<=[/`])\.$/, ''));
  // A comma stands between two paths, or is part of a name.
  const paths = words.flatMap((word) => (word.includes(',') ? [...word.split(','), word] : [word]));
  return paths.map((path) => path.replace(/^`(.+)`$/, '$1')).filter(Boolean);
}

/** The lists of a long brief. */
export function readSections(text: string): { own: string[]; granted: string[] } {
  const sections = text.split(/^#+\s+/m).map((part) => part.replace(REMARK, '').split('\n'));
  const titled = (title: RegExp) => sections.filter(([first = '']) => title.test(first));
  const indented = (title: RegExp) => titled(title).flatMap((lines) => lines.flatMap(indentedPaths));
  const own = indented(/^scope\b/i);
  // The protocol indents its paths. Where a brief does so, a bullet may well be prose.
  const listed = (title: RegExp) => titled(title).flatMap((lines) => firstList(lines.slice(1), own.length > 0));
  return {
    own: [...own, ...listed(/^scope\s*:?\s*$/i)],
    granted: [...indented(/^grants\b/i), ...listed(/^grants\s*:?\s*$/i)],
  };
}

/** A line is several paths, or one with a space in it. */
function indentedPaths(line: string): string[] {
  const text = INDENTED.test(line) ? line.trim().replace(BULLET, '') : '';
  return [...pathsIn(text), ...(/\s/.test(text) ? [text] : [])];
}

/** Ends at the prose that follows it, after which a list may name what is out of scope. */
function firstList(lines: readonly string[], allowsProse: boolean): string[] {
  const paths: string[] = [];
  let hasBegun = false;
  for (const line of lines.filter((each) => each.trim() !== '' && !each.startsWith('```'))) {
    const found = INDENTED.test(line) ? [] : pathsOfItem(line.trim());
    if (!found && BULLET.test(line) && !allowsProse) {
      throw new EnvhopError(
        'invalid-input',
        `The brief's line "${plainLine(line, 120)}" holds more than paths. Put a remark in parentheses, and a path ` +
          'with a space in backticks.',
      );
    }
    if (!found && hasBegun) break;
    hasBegun ||= found !== undefined;
    paths.push(...(found ?? []));
  }
  return paths;
}

/** `undefined` for prose. */
function pathsOfItem(line: string): string[] | undefined {
  const text = line.replace(BULLET, '');
  const quoted = /^`([^`]+)`$/.exec(text)?.[1];
  if (quoted) return [quoted];
  const paths = pathsIn(text);
  const isOneWord = text !== line && !/\s/.test(text);
  return isOneWord || paths.every((path) => /\/|\.\w/.test(path)) ? paths : undefined;
}
