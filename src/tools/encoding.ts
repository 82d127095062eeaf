// Tells how a file's text is encoded, so that a tool never shows or changes it as what it is not.
import { isUtf8 } from 'node:buffer';
import { EnvhopError } from '../base/error.ts';
import { plainLine } from '../base/text.ts';

export type Utf16 = 'UTF-16LE' | 'UTF-16BE';
/** Encodings in which a byte that reads as ASCII may be part of any character. */
export type WideEncoding = Utf16 | 'UTF-32LE' | 'UTF-32BE' | 'ISO-2022-JP';

const SAMPLE_BYTES = 512;

const BYTE_ORDER_MARKS: readonly (readonly [hex: string, WideEncoding])[] = [
  ['fffe0000', 'UTF-32LE'],
  ['0000feff', 'UTF-32BE'],
  ['fffe', 'UTF-16LE'],
  ['feff', 'UTF-16BE'],
];

export const isUtf16 = (encoding: string | undefined): encoding is Utf16 => encoding?.startsWith('UTF-16') ?? false;

/** Goes by the file's start: its byte order mark, or else the NULs that ASCII characters have in such an encoding. */
export function wideEncodingOf(file: Buffer): WideEncoding | undefined {
  const start = file.subarray(0, SAMPLE_BYTES);
  const marked = BYTE_ORDER_MARKS.find(([mark]) => start.toString('hex', 0, 4).startsWith(mark));
  if (marked) return marked[1];
  if (start.includes('\x1b$B')) return 'ISO-2022-JP';
  if (!start.includes(0)) return undefined;
  if (isMostlyAscii(start, 4, 'readUIntLE')) return 'UTF-32LE';
  if (isMostlyAscii(start, 4, 'readUIntBE')) return 'UTF-32BE';
  if (isMostlyAscii(start, 2, 'readUIntLE')) return 'UTF-16LE';
  return isMostlyAscii(start, 2, 'readUIntBE') ? 'UTF-16BE' : undefined;
}

function isMostlyAscii(bytes: Buffer, width: number, read: 'readUIntLE' | 'readUIntBE'): boolean {
  const units = Array.from({ length: bytes.length / width }, (_, index) => bytes[read](index * width, width));
  const isText = (unit: number) => (unit >= 0x20 ? unit <= 0x10ffff : unit >= 0x09 && unit <= 0x0d);
  return units.every(isText) && units.filter((unit) => unit < 0x80).length * 2 > units.length;
}

/** Unit for unit, so that encoding it again gives the same bytes. The byte order mark stays, and an odd last byte goes. */
export function decodeUtf16(bytes: Buffer, encoding: Utf16): string {
  const units = bytes.subarray(0, bytes.length - (bytes.length % 2));
  return (encoding === 'UTF-16LE' ? units : Buffer.from(units).swap16()).toString('utf16le');
}

export function encodeUtf16(text: string, encoding: Utf16): Buffer {
  const bytes = Buffer.from(text, 'utf16le');
  return encoding === 'UTF-16LE' ? bytes : bytes.swap16();
}

const UTF8_CHARACTER = /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}/g;

/** Guesses the encoding of text that is not UTF-8. UTF-8 with a few stray bytes counts as UTF-8. */
export function legacyEncodingOf(bytes: Buffer): string | undefined {
  if (isUtf8(bytes)) return undefined;
  const first = bytes.findIndex((byte) => byte >= 0x80);
  const sample = bytes.toString('latin1', first, first + (1 << 20));
  const countOf = (text: string, pattern: RegExp) => text.match(pattern)?.length ?? 0;
  const stray = countOf(sample.replace(UTF8_CHARACTER, ''), /[\x80-\xff]/g);
  if (stray <= countOf(sample, UTF8_CHARACTER)) return undefined;
  // Western text has its accented letters one or two at a time.
  return countOf(sample, /[\x80-\xff]{3}/g) * 6 < stray
    ? 'probably Latin-1 or Windows-1252'
    : 'probably Shift JIS, GBK, Windows-1251 or the like';
}

export const unsupportedEncoding = (path: string, encoding: WideEncoding, outcome = ''): EnvhopError =>
  new EnvhopError(
    'unsupported',
    `${plainLine(path)} is encoded as ${encoding}. Use a command, such as iconv -f ${encoding} -t UTF-8. ${outcome}`.trim(),
  );
