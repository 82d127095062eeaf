import fc from 'fast-check';
import { expect, test } from 'vitest';
import { changedLines } from '../../src/tools/changed-lines.ts';
import { replaceText } from '../../src/tools/replace.ts';

const bytes = (text) => Buffer.from(text, 'latin1');
const edit = (file, old, fresh) => replaceText(file, old, fresh, true);
const shown = (text, old, fresh) => changedLines(edit(Buffer.from(text), old, fresh));

test.for([
  ['UTF-16LE', (text) => Buffer.from(`\ufeff${text}`, 'utf16le')],
  ['UTF-16BE', (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16()],
  ['UTF-16LE without a mark', (text) => Buffer.from(text, 'utf16le')],
  ['UTF-16BE without a mark', (text) => Buffer.from(text, 'utf16le').swap16()],
])('%s stays what it is', ([, encoded]) => {
  // The bytes of 㠸 are those of "88".
  const edited = edit(encoded('port=8\r\n㠸\ud800\r\n'), '8', '443\né');
  expect(edited.content).toEqual(encoded('port=443\r\né\r\n㠸\ud800\r\n'));
  expect(changedLines(edited)).toEqual(['-1:port=8', '+1:port=443', '+2:é']);
});

test.for([
  ['UTF-32LE', '\xff\xfe\0\x008\0\0\0', '8', '443'],
  ['UTF-32BE', '\0\0\0a\0\0\x008', '8', '443'],
  ['half a character', '\xff\xfe8\0a', '8', '443'],
  ['as in UTF-16', `${'text\n'.repeat(200)}p\x008\0`, '8', '443'],
  ['ISO-2022-JP', '\x1b$B8l\x1b(B', '8', '443'],
  ['Latin-1', 'caf\xe9 au lait', 'lait', 'crème'],
  ['Latin-1', 'caf\xe9 au lait', 'caf\ufffd', 'tea'],
  ['Shift JIS', '\x82\xb1\x82\xea\x95\x5c', '\\', '/'],
])('an edit that could corrupt a file is refused, naming %s', ([name, file, old, fresh]) => {
  expect(() => edit(bytes(file), old, fresh)).toThrow(name);
});

test('ASCII goes into a file of any 8-bit encoding, and any text into UTF-8 that has a stray byte', () => {
  expect(edit(bytes('caf\xe9 = 8'), '8', '443').content).toEqual(bytes('caf\xe9 = 443'));
  expect(edit(bytes('\xc3\xa9 \xff a'), 'a', 'é').content).toEqual(bytes('\xc3\xa9 \xff \xc3\xa9'));
});

test('only the lines that changed are shown, with their numbers before and after', () => {
  expect(shown('a\nb\nc\nd\n', 'b\nc\nd', 'b\nC\nd')).toEqual(['-3:c', '+3:C']);
  expect(shown('x x\nkeep\nx', 'x', 'y\n')).toEqual(['-1:x x', '+1:y', '+2: y', '+3:', '-3:x', '+5:y']);
  expect(shown('a\nb\nc\n', 'b\n', '')).toEqual(['-2:b']);
  expect(shown('x\n'.repeat(99), 'x', 'y').slice(39)).toEqual(['+20:y', '[More lines changed.]']);
  const [, long] = shown(`${'é'.repeat(900)}old\x1b`, 'old', 'new');
  expect(long).toBe(`+1:[…cut…]${'é'.repeat(396)}new␛`);
});

test('the lines that are shown turn the old text into the new', () => {
  const text = (minLength) => fc.string({ unit: fc.constantFrom('a', 'b', 'é', '\n'), minLength, maxLength: 3 });
  const linesOf = (whole) => (whole.match(/.*\n|.+/g) ?? []).map((line) => line.trimEnd());
  const property = fc.property(
    fc.array(text(0), { minLength: 2, maxLength: 4 }),
    text(1),
    text(0),
    (parts, old, fresh) => {
      const before = parts.join(old);
      const changes = shown(before, old, fresh).map((line) => /^([-+])(\d+):(.*)/.exec(line));
      const lines = linesOf(before).filter(
        (_, index) => !changes.some(([, sign, at]) => sign === '-' && at - 1 === index),
      );
      for (const [, sign, at, added] of changes) if (sign === '+') lines.splice(at - 1, 0, added);
      expect(lines).toEqual(linesOf(before.replaceAll(old, fresh)));
    },
  );
  fc.assert(property, { seed: 3, numRuns: 500 });
});
