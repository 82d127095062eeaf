import { stripVTControlCharacters } from 'node:util';

/** Makes outside text safe to show: one bounded line that cannot drive a terminal or reorder what is around it. */
export function plainLine(text: string, limit = 300): string {
  const line = stripVTControlCharacters(text.slice(0, limit * 8))
    .replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]+/gu, ' ')
    .trim();
  return line.length > limit ? `${line.slice(0, limit - 1)}…` : line;
}

export function lastLine(text: string): string {
  return plainLine(
    text
      .trim()
      .split(/[\r\n]/)
      .at(-1) ?? '',
  );
}

export function megabytes(bytes: number): string {
  return `${Math.round(bytes / 1e6)} MB`;
}

const UNITS = ['B', 'kB', 'MB', 'GB', 'TB'];

export function formatBytes(bytes: number): string {
  const power = Math.min(UNITS.length - 1, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  return `${(bytes / 1000 ** power).toFixed(power === 0 ? 0 : 1)} ${UNITS[power]}`;
}

/** Keeps outside text whole, lines and all, and shows each character that could drive a terminal as a symbol. */
export function inertText(text: string): string {
  return text.replace(/(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu, (character) => {
    const code = character.charCodeAt(0);
    return code < 0x20 ? String.fromCharCode(0x2400 + code) : '\ufffd';
  });
}

/** The same, but CRLF line ends stay, since they matter to whoever edits the text. */
export const inertLines = (text: string): string => text.split('\r\n').map(inertText).join('\r\n');

/** The same for a program's output, whose colours and carriage returns mean no harm and are only dropped. */
export const inertOutput = (text: string): string => inertText(stripVTControlCharacters(text).replace(/\r+\n?/g, '\n'));

export const count = (amount: number, thing: string): string => `${amount} ${thing}${amount === 1 ? '' : 's'}`;
