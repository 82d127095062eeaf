// Sets of characters, as ripgrep's patterns mean them.

export interface CharacterSet {
  /** Matches one character, in a JavaScript regex with the `v` flag. */
  readonly source: string;
  /** Its members beyond ASCII, and perhaps more. Absent if they are many. */
  readonly nonAscii: readonly string[] | undefined;
}

const MAX_LISTED = 32;

const escaped = (character: string): string => `\\u{${character.codePointAt(0)?.toString(16)}}`;

const broad = (source: string): CharacterSet => ({ source, nonAscii: undefined });

export const regexOf = ({ source }: CharacterSet): RegExp => new RegExp(source, 'v');

export function range(first: string, last = first): CharacterSet {
  const [from, to] = [Math.max(first.codePointAt(0) ?? 0, 0x80), last.codePointAt(0) ?? 0];
  const source = first === last ? escaped(first) : `[${escaped(first)}-${escaped(last)}]`;
  if (to - from >= MAX_LISTED) return intersection(broad(source), ANY);
  return { source, nonAscii: Array.from({ length: to - from + 1 }, (_, index) => String.fromCodePoint(from + index)) };
}

export function union(sets: readonly CharacterSet[]): CharacterSet {
  const listed = sets.flatMap(({ nonAscii }) => nonAscii ?? []);
  const isListed = sets.every(({ nonAscii }) => nonAscii) && listed.length <= MAX_LISTED;
  return { source: `[${sets.map(({ source }) => source).join('')}]`, nonAscii: isListed ? listed : undefined };
}

/** Not written with `[^`, which Node 20 gets wrong in a repeated group. */
export const complement = ({ source }: CharacterSet): CharacterSet => broad(`[${ANY.source}--${source}]`);

export const intersection = (left: CharacterSet, right: CharacterSet): CharacterSet => ({
  source: `[${left.source}&&${right.source}]`,
  nonAscii: left.nonAscii ?? right.nonAscii,
});

export const difference = (left: CharacterSet, right: CharacterSet): CharacterSet =>
  intersection(left, complement(right));

/** A byte that is not UTF-8 is read as a lone surrogate, which nothing matches. */
export const ANY = broad('\\P{Cs}');
export const WORD = broad('[\\p{Alphabetic}\\p{M}\\p{Nd}\\p{Pc}\\p{Join_Control}]');
export const DIGIT = broad('\\p{Nd}');
export const SPACE = broad('\\p{White_Space}');

const POSIX_CLASSES = new Map(
  Object.entries({
    alnum: '0-9A-Za-z',
    alpha: 'A-Za-z',
    ascii: '\\x00-\\x7f',
    blank: '\\t\\x20',
    cntrl: '\\x00-\\x1f\\x7f',
    digit: '0-9',
    graph: '\\x21-\\x7e',
    lower: 'a-z',
    print: '\\x20-\\x7e',
    punct: '\\x21-\\x2f\\x3a-\\x40\\x5b-\\x60\\x7b-\\x7e',
    space: '\\t-\\r\\x20',
    upper: 'A-Z',
    word: '0-9A-Za-z_',
    xdigit: '0-9A-Fa-f',
  }),
);

export function posixClass(name: string): CharacterSet | undefined {
  const members = POSIX_CLASSES.get(name);
  return members === undefined ? undefined : { source: `[${members}]`, nonAscii: [] };
}

/** Such as `Lu` or `Greek`. ripgrep also takes looser spellings. */
export function unicodeProperty(name: string): CharacterSet | undefined {
  if (!/^\w+(=\w+)?$/.test(name)) return undefined;
  for (const source of [`\\p{${name}}`, `\\p{Script=${name}}`]) {
    try {
      // The `u` flag refuses the properties that match several characters.
      return intersection(broad(new RegExp(source, 'u').source), ANY);
    } catch {
      // It is no property of this kind.
    }
  }
  return undefined;
}

let casedCharacters: string | undefined;

/** Adds each character that differs from a member only in case. JavaScript cannot ignore case in part of a regex. */
export function withOtherCases(set: CharacterSet): CharacterSet {
  casedCharacters ??= Array.from({ length: 0x1f000 }, (_, code) => String.fromCodePoint(code))
    .filter((character) => /\p{Cased}/u.test(character))
    .join('');
  const members = casedCharacters.match(new RegExp(set.source, 'gv'));
  const all = members && casedCharacters.match(new RegExp(`[${members.map(escaped).join('')}]`, 'giu'));
  const known = new Set(members);
  const added = all?.filter((character) => !known.has(character)) ?? [];
  return added.length === 0 ? set : union([set, ...added.map((character) => range(character))]);
}
