import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MaskedEvents } from '../../src/agents/codex/runtime/masked-events.ts';
import { Mask } from '../../src/machine/masking.ts';

const VALUES = ['abaaba', 'aaaaaaa', 'béa\nba'];
const pieces = fc.array(fc.constantFrom('a', 'b', 'aba', 'bé', 'a\n', 'x', ...VALUES), { maxLength: 30 });
const outputs = pieces.map((all) => Buffer.from(all.join('')));
const sizes = fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 1 });
const check = (property) => fc.assert(property, { seed: 14, numRuns: 300 });
const mask = new Mask(VALUES);

function cut(bytes, lengths) {
  const chunks = [];
  for (let at = 0; at < bytes.length; at += chunks.at(-1).length)
    chunks.push(bytes.subarray(at, at + lengths[chunks.length % lengths.length]));
  return chunks;
}

test('each value becomes stars, also as a terminal prints it, and a short one stays', () => {
  const text = 'abaabaaba, béa\r\nba, true';
  expect(`${new Mask([...VALUES, 'true']).apply(Buffer.from(text))}`).toBe('*********, ********, true');
});

test('output that is read by offset while it grows is masked as the whole would be', async () => {
  await check(
    fc.asyncProperty(outputs, sizes, fc.integer({ min: 1, max: 20 }), async (bytes, lengths, most) => {
      let [total, seen] = [0, Buffer.alloc(0)];
      const raw = async (start, count) => ({
        start,
        bytes: bytes.subarray(0, total).subarray(start, start + count),
        total,
      });
      for (const chunk of [...cut(bytes, lengths), undefined]) {
        total += chunk?.length ?? 0;
        for (let slice; slice?.bytes.length !== 0; seen = Buffer.concat([seen, slice.bytes]))
          slice = await mask.read(raw, seen.length, most, !chunk);
      }
      expect(`${seen}`).toBe(`${mask.apply(bytes)}`);
    }),
  );
});

test("an exec-server's events are masked across chunks, in any order, and keep numbers without gaps", () => {
  check(
    fc.property(outputs, sizes, fc.boolean(), (bytes, lengths, isReversed) => {
      const printed = cut(bytes, lengths).map((chunk) => [
        'output',
        { stream: 'pty', chunk: chunk.toString('base64') },
      ]);
      const events = [...printed, ['exited', {}], ['closed', {}]].map(([kind, event], index) => [
        `process/${kind}`,
        { ...event, seq: index + 1 },
      ]);
      const sent = [];
      const masked = new MaskedEvents(mask, (method, event) => sent.push({ method, ...event }));
      for (const event of isReversed ? events.reverse() : events) masked.take(...event);
      expect(sent.map(({ seq }) => seq)).toEqual(sent.map((_, index) => index + 1));
      expect(sent.at(-1).method).toBe('process/closed');
      const shown = Buffer.concat(sent.map(({ chunk = '' }) => Buffer.from(chunk, 'base64')));
      expect(`${shown}`).toBe(`${mask.apply(bytes)}`);
    }),
  );
});
