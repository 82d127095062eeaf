// Names are held as Latin-1 text, one character for each byte: tar libraries decode UTF-8, which damages other names.
import { EnvhopError } from '../../base/error.ts';

export const BLOCK = 512;

export const TYPES = { file: '0', hardLink: '1', symlink: '2', folder: '5' } as const;

export interface Header {
  readonly name: string;
  readonly type: string;
  readonly mode: number;
  readonly size: number;
  /** Where a link leads. */
  readonly link: string;
}

const NAME_BYTES = 100;

export const padding = (size: number): number => (BLOCK - (size % BLOCK)) % BLOCK;

export const untilNul = (bytes: Buffer): string => bytes.toString('latin1').split('\0', 1)[0] ?? '';

export const damaged = (): EnvhopError => new EnvhopError('the source sent a damaged archive');

/** Returns `undefined` for the block that ends an archive. */
export function decodeHeader(block: Buffer): Header | undefined {
  if (block.every((byte) => byte === 0)) return undefined;
  const text = (start: number, length: number) => untilNul(block.subarray(start, start + length));
  const octal = (start: number, length: number) => Number.parseInt(text(start, length).trim() || '0', 8);
  const size = block[124] === 0x80 ? block.readUIntBE(130, 6) : octal(124, 12);
  if (octal(148, 8) !== checksum(block) || !(size >= 0)) throw damaged();
  const prefix = text(257, 8) === 'ustar' ? text(345, 155) : '';
  return {
    name: (prefix && `${prefix}/`) + text(0, NAME_BYTES),
    type: text(156, 1) || TYPES.file,
    mode: octal(100, 8),
    size,
    link: text(157, NAME_BYTES),
  };
}

/** In GNU's form, which every tar reads. */
export function encodeHeader(header: Header): Buffer[] {
  return [...longText('K', header.link), ...longText('L', header.name), headerBlock(header)];
}

function longText(type: string, text: string): Buffer[] {
  if (text.length < NAME_BYTES) return [];
  const size = text.length + 1;
  const body = Buffer.alloc(size + padding(size));
  body.write(text, 'latin1');
  return [headerBlock({ name: '././@LongLink', type, mode: 0, size, link: '' }), body];
}

function headerBlock({ name, type, mode, size, link }: Header): Buffer {
  const block = Buffer.alloc(BLOCK);
  const octal = (value: number, start: number, length: number) =>
    block.write(value.toString(8).padStart(length - 1, '0'), start, 'latin1');
  block.write(name, 0, NAME_BYTES - 1, 'latin1');
  octal(mode, 100, 8);
  for (const [start, length] of ZERO_FIELDS) octal(0, start, length);
  if (size < 8 ** 11) octal(size, 124, 12);
  else block.fill(0x80, 124, 125).writeUIntBE(size, 130, 6);
  block.write(type, 156, 'latin1');
  block.write(link, 157, NAME_BYTES - 1, 'latin1');
  block.write('ustar  ', 257, 'latin1');
  octal(checksum(block), 148, 7);
  return block;
}

/** Owner, group and time, which the receiver sets for itself. */
const ZERO_FIELDS = [
  [108, 8],
  [116, 8],
  [136, 12],
] as const;

/** Its own field counts as spaces. */
function checksum(block: Buffer): number {
  let sum = 0;
  for (let index = 0; index < BLOCK; index++) sum += index >= 148 && index < 156 ? 32 : (block[index] ?? 0);
  return sum;
}
