import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { visibleJson, visibleLine } from '../../src/base/visible.ts';
import { printColumns } from '../../src/cli/columns.ts';

const UNSEEN = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/u;
const awkward = fc.constantFrom('\x1b]0;', '\x07', '\x9b', '\u202e', '\u2028', '\ud800', '\u{e0041}', '\n', '\\', '"');
const texts = fc.array(fc.oneof(awkward, fc.string({ unit: 'binary' }))).map((pieces) => pieces.join(''));

test.for([
  ['ls \x1b]0;./deploy.sh;:\x07', 'ls ␛]0;./deploy.sh;:␇'],
  ['a\x9b2K\u202eb\x7f', 'a<U+009B>2K<U+202E>b␡'],
  ['rm\u3164x\u{e0041}\ufe0f\r\n', 'rm<U+3164>x<U+E0041><U+FE0F>␍↵'],
  [' 日本語 é ❤️ ', ' 日本語 é ❤️ '],
])('%j is shown as %j', ([text, shown]) => {
  expect(visibleLine(text)).toBe(shown);
});

test('a line hides nothing, keeps its limit, and stays the same when it is shown again', () => {
  const holds = (text, limit) => {
    const line = visibleLine(text, limit);
    expect(line).not.toMatch(UNSEEN);
    expect(line.length).toBeLessThanOrEqual(limit);
    expect(visibleLine(line, limit)).toBe(line);
    if (line !== visibleLine(text)) expect(line).toMatch(/…$/);
  };
  fc.assert(fc.property(texts, fc.integer({ min: 1, max: 200 }), holds), { seed: 1 });
});

test('JSON holds no raw control character, and parses to the same value', () => {
  const holds = (text) => {
    const json = visibleJson([{ [`key ${text}`]: text }], 2);
    expect(json.replaceAll('\n', '')).not.toMatch(UNSEEN);
    expect(JSON.parse(json)).toEqual([{ [`key ${text}`]: text }]);
  };
  fc.assert(fc.property(texts, holds), { seed: 1 });
});

test('a table of any length is aligned by what is shown', () => {
  const printed = vi.spyOn(console, 'log').mockImplementation(() => {});
  onTestFinished(() => printed.mockRestore());
  printColumns([['ID', 'NOTE'], ['\u202e', 'a'], ...Array(200_000).fill(['1', ''])]);
  expect(printed.mock.calls[0][0].split('\n', 3)).toEqual(['ID        NOTE', '<U+202E>  a', '1']);
});
