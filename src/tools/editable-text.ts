// A file as a string of its own code units, so that whatever is not edited stays as it is.
import { EnvhopError } from '../base/error.ts';
import { decodeUtf16, encodeUtf16, isUtf16, legacyEncodingOf, type Utf16, wideEncodingOf } from './encoding.ts';

export interface EditableText {
  readonly units: string;
  readonly bytesPerUnit: number;
  /** Turns what the caller wrote into units. It refuses text that the file's encoding may spell otherwise. */
  encode(text: string): string;
  /** Turns units into text to show. */
  decode(units: string): string;
  toBytes(units: string): Buffer;
  /** Refuses a match that may lie inside a character. */
  checkMatch(start: number, end: number): void;
}

const refusal = (cause: string) => new EnvhopError('unsupported', `${cause} Nothing was written.`);

export function editableText(file: Buffer): EditableText {
  const encoding = wideEncodingOf(file);
  if (!encoding) return asBytes(file);
  if (isUtf16(encoding) && file.length % 2 === 0) return asUtf16(file, encoding);
  const damage = isUtf16(encoding) ? ', and ends in half a character' : '';
  throw refusal(`The file is ${encoding}${damage}. Convert it with a command, such as iconv -f ${encoding} -t UTF-8.`);
}

const asUtf16 = (file: Buffer, encoding: Utf16): EditableText => ({
  units: decodeUtf16(file, encoding),
  bytesPerUnit: 2,
  encode: (text) => text,
  decode: (units) => units.replace(/^\ufeff/, ''),
  toBytes: (units) => encodeUtf16(units, encoding),
  checkMatch() {},
});

function asBytes(file: Buffer): EditableText {
  const units = file.toString('latin1');
  const legacy = legacyEncodingOf(file);
  const notUtf8 = `The file is not UTF-8, but ${legacy}`;
  return {
    units,
    bytesPerUnit: 1,
    encode(text) {
      const bytes = Buffer.from(text);
      if (!legacy || bytes.length === text.length) return bytes.toString('latin1');
      throw refusal(`${notUtf8}, so an edit may hold only ASCII. Leave the rest out, or convert the file with iconv.`);
    },
    decode: (some) => Buffer.from(some, 'latin1').toString(),
    toBytes: (all) => Buffer.from(all, 'latin1'),
    checkMatch(start, end) {
      if (end - start === 1 && (file[start - 1] === 0 || file[end] === 0)) {
        throw refusal('A match lies beside a NUL byte, as in UTF-16 or a binary file. Use a command for it.');
      }
      // In Shift JIS, GBK and Big5, the second byte of a character can be any of these.
      if (legacy && /^[\x80-\xff][0-9@-~]$/.test(units.slice(Math.max(0, start - 1), start + 1))) {
        throw refusal(`${notUtf8}, and a match may begin inside a character. Start old_string at another one.`);
      }
    },
  };
}
