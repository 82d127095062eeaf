import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import { expect, test } from 'vitest';
import { Reader } from '../../src/base/reader.ts';
import { parseTarget } from '../../src/hops/target.ts';
import { Shell } from '../../src/link/shell.ts';
import { script } from '../support/shell-text.js';

/** A stand-in for a client that has frozen: it takes input, and never answers. */
function silentChannel() {
  const [stdin, stdout, stderr] = [new PassThrough(), new PassThrough(), new PassThrough()];
  const destroy = () => [stdout, stderr].map((stream) => stream.end());
  return { stdin, stdout: new Reader(stdout), stderr: new Reader(stderr), ended: once(stdout, 'finish'), destroy };
}

test.for([1, 5000])('a request of %i bytes into an allocation keeps its own deadline', async (bytes) => {
  const shell = new Shell(parseTarget('slurm:1'), silentChannel());
  await expect(shell.run(script(':'), ['x'.repeat(bytes)], 0.05)).rejects.toThrow('no answer for 0.05 s');
});
