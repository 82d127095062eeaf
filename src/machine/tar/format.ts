// Names are held as Latin-1 text, one character for each byte: tar libraries decode UTF-8, which damages other names.
import { EnvhopError } from '../../base/error.ts';

export const BLOCK = 512;

export const TYPES = { file: '0', hardLink: '1', symlink: '2', folder: '5' } as const;

/** GNU's type for a file with holes. */
export const SPARSE = 'S';

export interface Header {
  readonly name: string;
  readonly type: string;
  readonly mode: number;
  /** Of the content that follows in the archive. */
  readonly size: number;
  /** Where a link leads. */
  readonly link: string;
  /** Of a file with holes, whose content is only its extents. */
  readonly sparse?: Sparse;
}

export interface Sparse {
  readonly fullSize: number;
  readonly extents: readonly Extent[];
}

export interface Extent {
  readonly offset: number;
  readonly size: number;
}

/** Where a list of extents lies in a block. The byte after it says whether another block of them follows. */
export const EXTENTS = { inHeader: { start: 386, count: 4 }, inBlock: { start: 0, count: 21 } } as const;

type ExtentList = (typeof EXTENTS)[keyof typeof EXTENTS];

const NUMBER_BYTES = 12;
const FULL_SIZE_AT = 483;

const NAME_BYTES = 100;

export const padding = (size: number): number => (BLOCK - (size % BLOCK)) % BLOCK;

export const untilNul = (bytes: Buffer): string => bytes.toString('latin1').split('\0', 1)[0] ?? '';

export const damaged = (): EnvhopError => new EnvhopError('bad-reply', 'the source sent a damaged archive');

/** Returns `undefined` for the block that ends an archive. */
export function decodeHeader(block: Buffer): Header | undefined {
  if (block.every((byte) => byte === 0)) return undefined;
  const text = (start: number, length: number) => untilNul(block.subarray(start, start + length));
  const octal = (start: number, length: number) => Number.parseInt(text(start, length).trim() || '0', 8);
  if (octal(148, 8) !== checksum(block)) throw damaged();
  const prefix = text(257, 8) === 'ustar' ? text(345, 155) : '';
  return {
    name: (prefix && `${prefix}/`) + text(0, NAME_BYTES),
    type: text(156, 1) || TYPES.file,
    mode: octal(100, 8),
    size: readNumber(block, 124),
    link: text(157, NAME_BYTES),
  };
}

export const decodeFullSize = (header: Buffer): number => readNumber(header, FULL_SIZE_AT);

export function decodeExtents(block: Buffer, { start, count }: ExtentList): { extents: Extent[]; more: boolean } {
  const extents = [];
  const end = start + count * 2 * NUMBER_BYTES;
  for (let at = start; at < end && block[at + NUMBER_BYTES] !== 0; at += 2 * NUMBER_BYTES) {
    extents.push({ offset: readNumber(block, at), size: readNumber(block, at + NUMBER_BYTES) });
  }
  return { extents, more: block[end] !== 0 };
}

/** In GNU's form, which every tar reads. Only BusyBox's knows no holes. */
export function encodeHeader(header: Header): Buffer[] {
  const blocks = [...longText('K', header.link), ...longText('L', header.name), headerBlock(header)];
  const extents = header.sparse?.extents ?? [];
  for (let done: number = EXTENTS.inHeader.count; done < extents.length; done += EXTENTS.inBlock.count) {
    blocks.push(writeExtents(Buffer.alloc(BLOCK), EXTENTS.inBlock, extents, done));
  }
  return blocks;
}

function writeExtents(block: Buffer, { start, count }: ExtentList, extents: readonly Extent[], first: number): Buffer {
  for (const [index, { offset, size }] of extents.slice(first, first + count).entries()) {
    writeNumber(block, start + 2 * index * NUMBER_BYTES, offset);
    writeNumber(block, start + (2 * index + 1) * NUMBER_BYTES, size);
  }
  block[start + count * 2 * NUMBER_BYTES] = Number(first + count < extents.length);
  return block;
}

/** A size is octal text, or binary behind a high bit once it is too large for that. */
function readNumber(block: Buffer, start: number): number {
  if (block[start] === 0x80) return block.readUIntBE(start + 6, 6);
  const value = Number.parseInt(untilNul(block.subarray(start, start + NUMBER_BYTES)).trim() || '0', 8);
  if (!(value >= 0)) throw damaged();
  return value;
}

function writeNumber(block: Buffer, start: number, value: number): void {
  if (value < 8 ** 11) block.write(value.toString(8).padStart(NUMBER_BYTES - 1, '0'), start, 'latin1');
  else block.fill(0x80, start, start + 1).writeUIntBE(value, start + 6, 6);
}

function longText(type: string, text: string): Buffer[] {
  if (text.length < NAME_BYTES) return [];
  const size = text.length + 1;
  const body = Buffer.alloc(size + padding(size));
  body.write(text, 'latin1');
  return [headerBlock({ name: '././@LongLink', type, mode: 0, size, link: '' }), body];
}

function headerBlock({ name, type, mode, size, link, sparse }: Header): Buffer {
  const block = Buffer.alloc(BLOCK);
  const octal = (value: number, start: number, length: number) =>
    block.write(value.toString(8).padStart(length - 1, '0'), start, 'latin1');
  block.write(name, 0, NAME_BYTES - 1, 'latin1');
  octal(mode, 100, 8);
  for (const [start, length] of ZERO_FIELDS) octal(0, start, length);
  writeNumber(block, 124, size);
  block.write(sparse ? SPARSE : type, 156, 'latin1');
  if (sparse) writeNumber(writeExtents(block, EXTENTS.inHeader, sparse.extents, 0), FULL_SIZE_AT, sparse.fullSize);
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
