import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { parseHashes, parseListings, parseRecords } from '../../src/machine/sh/sync/records.ts';
import { checkLimits } from '../../src/workspace/limits.ts';
import { merge } from '../../src/workspace/merge.ts';
import { unifiedDiff } from '../../src/workspace/unified-diff.ts';

const merged = (...texts) => merge(...texts.map((text) => Buffer.from(text, 'latin1')))?.toString('latin1');

test.for([
  ['neighbouring lines', 'a\nb\n', 'A\nb\n', 'a\nB\n', 'A\nB\n'],
  ['the same edit', 'a\nb\nc\n', 'A\nb\nc\n', 'A\nb\nC\n', 'A\nb\nC\n'],
  ['CRLF and bytes that are no UTF-8', '\xe9\r\nb\r\n', '\xe8\r\nb\r\n', '\xe9\r\nb\r\nc', '\xe8\r\nb\r\nc'],
  ['two additions in one place', 'a\n', 'a\nb\n', 'a\nc\n', undefined],
  ['an edit inside deleted lines', 'a\nb\nc\n', '', 'a\nB\nc\n', undefined],
  ['an addition after a removed last newline', 'a\n', 'a', 'a\nb\n', undefined],
])('merging %s', ([, base, ours, theirs, expected]) => {
  expect([merged(base, ours, theirs), merged(base, theirs, ours)]).toEqual([expected, expected]);
});

test('changes to different lines always merge, with each of them in the result', () => {
  const editors = fc.array(fc.constantFrom('nobody', 'ours', 'theirs'), { maxLength: 12 });
  const property = fc.property(editors, (lines) => {
    const after = (...sides) => lines.map((side, line) => `${line}${sides.includes(side) ? side : ''}\n`).join('');
    expect(merged(after(), after('ours'), after('theirs'))).toBe(after('ours', 'theirs'));
  });
  fc.assert(property, { seed: 1 });
});

test('git applies the diff of any two texts, under any name', () => {
  const root = mkdtempSync(join(tmpdir(), 'envhop-diff-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const text = fc.string({ unit: fc.constantFrom('a\n', 'b\n', 'c\r\n', '\n', '\\', '\xe9', '-- '), maxLength: 15 });
  const name = fc.string({ unit: fc.constantFrom('a', ' ', '"', '\\', '\t', '\n') }).map((end) => `f${end}g`);
  const property = fc.property(name, text, text, (path, old, now) => {
    fc.pre(old !== now);
    const source = join(root, 'source');
    writeFileSync(join(root, path), old, 'latin1');
    writeFileSync(source, now, 'latin1');
    const [before, after] = [old, now].map((content) => ({ mode: 0o644, size: content.length, hash: content, source }));
    const input = Buffer.from(unifiedDiff(root, { path, before, after }), 'latin1');
    execFileSync('git', ['apply', '--whitespace=nowarn'], { cwd: root, input, env: { PATH: process.env.PATH } });
    expect(readFileSync(join(root, path), 'latin1')).toBe(now);
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});

test('whatever a target prints, no path leaves the copy', () => {
  const path = fc.string({ unit: fc.constantFrom('.', '..', '/', './', 'a', '\n', '//\n') }).map((rest) => `./${rest}`);
  const property = fc.property(path, (printed) => {
    const paths = [
      ...parseRecords(`81a4 1 2 3 ${printed}//\n`).keys(),
      ...parseHashes(`${'0'.repeat(40)}  ${printed}\n`).keys(),
      ...parseListings(['.', printed, '', '']).get(''),
    ];
    expect(paths.flatMap((one) => one.split('/')).filter((name) => ['', '.', '..'].includes(name))).toEqual([]);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('past a limit, the largest folders are named', () => {
  const sizes = { 'data/a': 6e9, 'data/b': 3e9, 'models/c': 2e9, 'd.bin': 1e8, e: 1 };
  const files = new Map(Object.entries(sizes).map(([path, size]) => [path, { size }]));
  expect(() => checkLimits('It has', files)).toThrow(
    'It has 11.1 GB, and the limit is 10.0 GB. The largest: data/ (9.0 GB), models/ (2.0 GB), d.bin (0.1 GB).',
  );
  const many = new Map(Array.from({ length: 200_001 }, (_, index) => [`${index ? 'big' : 'small'}/${index}`, null]));
  expect(() => checkLimits('It has', many)).toThrow('200,001 files, and the limit is 200,000 files. The largest: big/');
});
