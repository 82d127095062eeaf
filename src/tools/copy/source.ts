import { EnvhopError } from '../../base/error.ts';
import { tailOf } from '../../base/reader.ts';
import { batched, fileContent, folderContent, type Tally } from './content.ts';
import type { End } from './end.ts';
import { Bytes } from './tar-entries.ts';

export interface Source {
  /** Tells the destination what is coming. */
  readonly announcement: string;
  readonly content: AsyncIterable<Buffer> | Iterable<Buffer>;
  /** Of a file. */
  readonly size?: number;
  /** A folder's real path, with a final slash. */
  readonly folder?: string;
}

/** Files in /proc and /sys claim a size of at most a page, whatever they hold. */
const PAGE_BYTES = 1 << 16;
const MAX_UNSIZED = 16 << 20;

export async function openSource(sender: End, tally: Tally): Promise<Source> {
  const [, folder, size, mode] = /^(?:folder (\/.*)|file (\d{1,15}) ([0-7]{1,4}))$/s.exec(await sender.field()) ?? [];
  const { stdout } = await sender.started;
  const bytes = new Bytes(thenStatus(stdout.rest(), sender));
  if (folder !== undefined) {
    const sourceDone = async () => {
      await tailOf(stdout.rest());
      await sender.succeeded();
    };
    const content = batched(folderContent(bytes, tally, sourceDone));
    return { announcement: 'folder', content, folder: folder.replace(/\/?$/, '/') };
  }
  if (size === undefined || mode === undefined) throw new EnvhopError('the source sent a malformed reply');

  const announce = (length: number) => `file ${length} ${(Number.parseInt(mode, 8) & 0o777).toString(8)}`;
  if (Number(size) > PAGE_BYTES) {
    return {
      announcement: announce(Number(size)),
      content: fileContent(bytes, Number(size), tally),
      size: Number(size),
    };
  }
  const whole = await readWhole(thenStatus(stdout.rest(), sender));
  Object.assign(tally, { bytes: whole.length, files: 1 });
  return { announcement: announce(whole.length), content: [whole], size: whole.length };
}

/** A source that ends early has said why. */
async function* thenStatus(chunks: AsyncIterable<Buffer>, sender: End): AsyncGenerator<Buffer> {
  yield* chunks;
  await sender.succeeded();
}

async function readWhole(chunks: AsyncIterable<Buffer>): Promise<Buffer> {
  const pieces = [];
  let size = 0;
  for await (const chunk of chunks) {
    pieces.push(chunk);
    size += chunk.length;
    if (size > MAX_UNSIZED) throw new EnvhopError('the source is far larger than the size that it claims');
  }
  return Buffer.concat(pieces);
}
