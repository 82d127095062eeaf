import { Duplex, PassThrough } from 'node:stream';
import { createGzip } from 'node:zlib';
import { dropError, trace } from '../../../base/trace.ts';
import type { Machine } from '../../machine.ts';

/** A way to send bytes. What a broken stream leaves at the far end is a true prefix. */
export interface Compression {
  compress(): Duplex;
  /** The program in the target that undoes it. */
  readonly decompress: readonly string[];
}

export const UNCOMPRESSED: Compression = { compress: () => new PassThrough(), decompress: ['cat'] };

/** Takes the hardest compression that still keeps up with a link of `rate` bytes a second. */
export async function compressionFor(machine: Machine, rate: number): Promise<Compression> {
  const best = rate < 2.5e6 && (await machine.findProgram('xz')) && (await xz());
  if (best) return best;
  if (rate < 20e6 && (await machine.findProgram('gzip'))) return gzip(rate < 5e6 ? 6 : 1);
  return UNCOMPRESSED;
}

const gzip = (level: number): Compression => ({
  compress: () => createGzip({ level, chunkSize: 1 << 18 }),
  decompress: ['gzip', '-dc'],
});

/** A fifth smaller than gzip's. Node has no xz of its own, so this machine needs the program. */
async function xz(): Promise<Compression | undefined> {
  const { execa } = await import('execa');
  trace('client', { program: 'xz' });
  if (!(await execa('xz', ['--version']).catch(dropError('looking for xz')))) return undefined;
  return {
    compress() {
      trace('client', { program: 'xz' });
      const child = execa('xz', ['-1', '-T1'], { buffer: false, encoding: 'buffer', stderr: 'ignore' });
      // The far end then finds its input cut short, and says so.
      child.catch(dropError('compressing with xz'));
      return Duplex.from({ writable: child.stdin, readable: child.stdout });
    },
    decompress: ['xz', '-dc'],
  };
}
