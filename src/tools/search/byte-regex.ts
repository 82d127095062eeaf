// Pieces of a POSIX extended regex over bytes, in the form that every grep reads alike.
import type { ByteRegex } from '../../machine/search.ts';

export const asBytes = (text: string): string => Buffer.from(text).toString('latin1');

export const literal = (bytes: string): ByteRegex => bytes.replace(/[$()*+.?[\\^{|]/g, '\\$&');

export const anyOf = (choices: readonly ByteRegex[]): ByteRegex =>
  choices.length > 1 ? `(${choices.join('|')})` : (choices[0] ?? '');

/** Neither can be in a line, or in a pattern. */
const isUsable = (byte: number) => byte !== 0 && byte !== 0x0a;

/** Matches one of the bytes that pass a test. Nothing, if none does. */
export function bracket(isMember: (byte: number) => boolean): ByteRegex | undefined {
  const members = Array.from({ length: 256 }, (_, byte) => byte).filter((byte) => isUsable(byte) && isMember(byte));
  const text = String.fromCharCode(...members);
  if (members.length <= 1) return literal(text) || undefined;
  // Each of these is itself only in one place, and a backslash escapes nothing.
  const [close, open, caret, dash] = [...'][^-'].map((special) => (text.includes(special) ? special : ''));
  const ranges = asRanges(members.filter((byte) => !'][^-'.includes(String.fromCharCode(byte))));
  const inner = `${close}${ranges}${open}${caret}${dash}`;
  return inner === '^-' ? '[-^]' : `[${inner}]`;
}

function asRanges(bytes: readonly number[]): string {
  return bytes
    .map((byte, index) => {
      const isInside = bytes[index - 1] === byte - 1 && bytes[index + 1] === byte + 1;
      return isInside ? '-' : String.fromCharCode(byte);
    })
    .join('')
    .replace(/-+/g, '-');
}
