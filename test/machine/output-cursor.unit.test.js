import { expect, test } from 'vitest';
import { OutputCursor } from '../../src/machine/output-cursor.ts';

/** A cursor with pages of two bytes, on an output that the test can change. */
function cursorOn(output) {
  const taken = [];
  const cursor = new OutputCursor(async (from) => {
    const start = Math.max(from, output.keptFrom ?? 0);
    return { start, bytes: Buffer.from(output.text.slice(start, start + 2)), total: output.text.length };
  });
  const read = (then, signal) =>
    cursor.readNew((bytes, missed) => {
      taken.push(missed ? `(${missed})${bytes}` : `${bytes}`);
      then?.();
    }, signal);
  return { cursor, taken, read };
}

test('a reading ends although the job goes on printing, and the next goes on from there', async () => {
  const output = { text: 'abcd' };
  const { taken, read } = cursorOn(output);
  const printMore = () => {
    output.text += 'xy';
  };
  expect([await read(printMore), taken.join(' ')]).toEqual([true, 'ab cd']);
  expect([await read(), await read(), taken.join(' ')]).toEqual([true, false, 'ab cd xy xy']);
});

test('bytes that are no longer kept, or are skipped, are counted', async () => {
  const { cursor, taken, read } = cursorOn({ text: 'abcdefghijkl', keptFrom: 1 });
  await read(() => cursor.skipIfBehind(5, 3));
  expect(taken).toEqual(['(1)bc', '(6)jk', 'l']);
});

test('a reading that is stopped loses nothing', async () => {
  const { taken, read } = cursorOn({ text: 'abcd' });
  const stop = new AbortController();
  await expect(read(() => stop.abort(new Error('stopped')), stop.signal)).rejects.toThrow('stopped');
  await read();
  expect(taken).toEqual(['ab', 'cd']);
});
