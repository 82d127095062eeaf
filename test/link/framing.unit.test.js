import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { OverflowError, Reader } from '../../src/base/reader.ts';
import { withoutTrailer } from '../../src/link/trailer.ts';

const SEEDED = { seed: 1, numRuns: 1000 };
const text = (letters) => fc.string({ unit: fc.constantFrom(...letters) });
const sizes = fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 1 });

function inChunks(content, lengths) {
  const chunks = [];
  for (let rest = Buffer.from(content); rest.length > 0; rest = rest.subarray(chunks.at(-1).length)) {
    chunks.push(rest.subarray(0, lengths[chunks.length % lengths.length]));
  }
  return Readable.from(chunks);
}

test('a reader finds a marker however the bytes are cut, and loses none', async () => {
  const property = fc.asyncProperty(text('abc'), text('abc!'), sizes, async (before, after, lengths) => {
    const reader = new Reader(inChunks(`${before}aab!${after}`, lengths));
    expect(`${await reader.until('aab!', 100)}`).toBe(before);
    expect(`${await buffer(reader.rest())}`).toBe(after);
  });
  await fc.assert(property, SEEDED);
});

test('a reader refuses a line past its limit, and can skip it', async () => {
  const reader = new Reader(inChunks(`start${'x'.repeat(200)}\nnext\n`, [7]));
  await expect(reader.until('\n', 100)).rejects.toThrow(OverflowError);
  expect(await reader.skipLine()).toMatch(/^startx+$/);
  expect(`${await reader.until('\n', 100)}`).toBe('next');
  expect(await reader.until('\n', 100)).toBeUndefined();
});

test('a trailer is taken out however the bytes are cut, and nothing else is', async () => {
  const property = fc.asyncProperty(text('\0ab1'), text('\0ab1'), sizes, async (before, after, lengths) => {
    const statuses = [];
    const rest = withoutTrailer(inChunks(`${before}\0abc137${after}`, lengths), '\0abc', (status) =>
      statuses.push(status),
    );
    expect(`${await buffer(rest)}`).toBe(before + after);
    expect(statuses).toEqual([137]);
  });
  await fc.assert(property, SEEDED);
});
