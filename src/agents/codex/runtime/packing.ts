import { spawn, spawnSync } from 'node:child_process';
import { Duplex, PassThrough } from 'node:stream';
import { createGzip } from 'node:zlib';
import type { Machine } from '../../../machine/machine.ts';

/** A way to send bytes. What a broken stream leaves at the far end is a true prefix. */
export interface Packing {
  pack(): Duplex;
  /** The program in the target that undoes it. */
  readonly unpack: readonly string[];
}

export const PLAIN: Packing = { pack: () => new PassThrough(), unpack: ['cat'] };

const gzip = (level: number): Packing => ({
  pack: () => createGzip({ level, chunkSize: 1 << 18 }),
  unpack: ['gzip', '-dc'],
});

/** A fifth smaller than gzip's. Node has no xz of its own. */
const XZ: Packing = {
  pack() {
    const { stdin, stdout } = spawn('xz', ['-1', '-T1'], { stdio: ['pipe', 'pipe', 'ignore'] });
    return Duplex.from({ writable: stdin, readable: stdout });
  },
  unpack: ['xz', '-dc'],
};

/** Takes the hardest compression that still keeps up with a link of `rate` bytes a second. */
export async function packingFor(machine: Machine, rate: number): Promise<Packing> {
  const has = async (program: string) => (await machine.link.run('command -v "$1"', [program])).status === 0;
  if (rate < 2.5e6 && (await has('xz')) && spawnSync('xz', ['--version']).status === 0) return XZ;
  if (rate < 20e6 && (await has('gzip'))) return gzip(rate < 5e6 ? 6 : 1);
  return PLAIN;
}
