// For text whose every character counts, such as a command in the log. `plainLine` drops escape sequences, and with
// them whatever they enclose.

/** What a terminal acts on or does not draw. The selector that makes an emoji of the sign before it is harmless. */
const UNSEEN =
  /(?!(?<=\p{Extended_Pictographic})\ufe0f)[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;

/** One line in which each such character is a symbol, as `␛` or `<U+202E>`. A line over `limit` ends in `…`. */
export function visibleLine(text: string, limit = Number.POSITIVE_INFINITY): string {
  const line = text.slice(0, limit + 1).replace(UNSEEN, symbolFor);
  return line.length > limit ? `${line.slice(0, limit - 1).replace(/\p{Cs}$/u, '')}…` : line;
}

/** The same for a message that may have several lines. */
export const visibleLines = (text: string): string =>
  text
    .split(/\r?\n/)
    .map((line) => visibleLine(line.replaceAll('\t', ' ')))
    .join('\n');

/** JSON that parses to the same value, with each such character escaped. `JSON.stringify` leaves most of them raw. */
export function visibleJson(value: unknown, indent?: number): string {
  const escaped = (character: string) => character.split('').map((unit) => `\\u${hex(unit).toLowerCase()}`);
  // Passing over plain ASCII first is far quicker.
  return JSON.stringify(value, null, indent).replace(/[^\n -~]+/g, (run) =>
    run.replace(UNSEEN, (found) => escaped(found).join('')),
  );
}

function symbolFor(character: string): string {
  if (character === '\n') return '↵';
  if (character === '\x7f') return '␡';
  return character < ' ' ? String.fromCharCode(0x2400 + character.charCodeAt(0)) : `<U+${hex(character)}>`;
}

const hex = (character: string): string => (character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0');
