// Each patch goes to envhop and to Codex's own program, in two folders that start alike.
import { spawnSync } from 'node:child_process';
import {
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { replaceText } from '../../src/tools/replace.ts';
import { newMcp } from '../support/mcp.js';

const VENDOR = `node_modules/@openai/codex-${process.platform}-${process.arch}/vendor`;
const CODEX = join(process.cwd(), VENDOR, readdirSync(VENDOR)[0], 'bin/codex');

const wrap = (body) => `*** Begin Patch\n${body}\n*** End Patch`;
const update = (hunks, path = 'f') => wrap(`*** Update File: ${path}\n${hunks}`);

async function newJudge() {
  const mcp = await newMcp({ flags: ['--allow', 'local'] });
  const lay = (files) => {
    const folder = mkdtempSync(join(mcp.person.project, 'case-'));
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      if (content.to) symlinkSync(content.to, join(folder, name));
      else writeFileSync(join(folder, name), content, { mode: 0o755 });
    }
    return folder;
  };
  const apply = async (files, patch) => {
    const cwd = lay(files);
    await mcp.ok('env_switch', { target: 'local', cwd });
    const { isError, text } = await mcp.call('apply_patch', { patch });
    return { cwd, applied: !isError, text };
  };
  async function compare(files, patch) {
    const theirs = lay(files);
    const before = treeOf(theirs);
    const applied =
      spawnSync(CODEX, ['--codex-run-as-apply-patch', patch], { cwd: theirs, env: mcp.person.env }).status === 0;
    const ours = await apply(files, patch);
    // Codex may stop halfway, where envhop changes nothing.
    const expected = { applied, tree: applied ? treeOf(theirs) : before };
    expect({ applied: ours.applied, tree: treeOf(ours.cwd) }, JSON.stringify([files, patch, ours.text])).toEqual(
      expected,
    );
    return applied;
  }
  return { apply, compare };
}

function treeOf(folder) {
  const describe = (path) => {
    const stats = lstatSync(path);
    return stats.isSymbolicLink() ? `-> ${readlinkSync(path)}` : stats.isFile() ? readFileSync(path, 'latin1') : null;
  };
  return Object.fromEntries(
    readdirSync(folder, { recursive: true }).map((name) => [name, describe(join(folder, name))]),
  );
}

const ABC = { f: 'a\nb\nc\n', g: 'other\n', 'd/x': 'x\n', soft: { to: 'f' }, dangling: { to: 'gone' } };

const CASES = [
  ...[
    update('@@\n a\n-b\n+B\n c'),
    update('-b\n+B'),
    update('@@ a\n+appended'),
    update('@@ nowhere\n-b'),
    update('@@\n-c\n+C\n*** End of File'),
    update('@@\n-a\n+A\n*** End of File'),
    update('@@\n-c\n+C\n*** End of File\n@@\n-c\n+D\n*** End of File'),
    update('@@\n-c\n+C\n@@\n-a\n+A'),
    update('@@\n-c\n+C\n'),
    update('@@\n   a  \n-\tb\n+B'),
    update('@@'),
    update('@@\n@@\n-a'),
    update('@@\n-a\nb'),
    update('*** Move to: g\n@@\n-a\n+A'),
    update('*** Move to: new/deep/f\n@@\n a'),
    update('*** Move to: d\n@@\n a'),
    update('*** Move to: h'),
    update('*** Move to: h\n-a', 'soft'),
    update('-a\n+A', 'soft'),
    update('-a', 'gone'),
    update('-a', 'd'),
    update('-a\n+1\n*** Update File: ./f\n-1\n+2'),
    update('-a\n+1\n*** Update File: soft\n-c\n+3'),
    update('-a\n+1\n*** Update File: g\n-miss'),
    update('-a\n *** Update File: g\n-other'),
    wrap('*** Add File: f\n+overwritten'),
    wrap('*** Add File: empty'),
    wrap('*** Add File: n\nbare'),
    wrap('*** Add File: n\n+a\n'),
    wrap('*** Add File: d\n+a'),
    wrap('*** Add File: f/under\n+a'),
    wrap('*** Add File: dangling\n+a'),
    wrap('*** Add File: d/../n\n+a'),
    wrap('*** Add File: n\n+a\n*** Update File: n\n-a\n+b\n*** Add File: m\n+a\n*** Delete File: m'),
    wrap('*** Delete File: f\n*** Add File: f\n+again'),
    wrap('*** Delete File: g\n*** Add File: g/inside\n+a'),
    wrap('*** Delete File: soft\n*** Add File: soft\n+plain'),
    wrap('*** Delete File: soft'),
    wrap('*** Delete File: dangling'),
    wrap('*** Delete File: d'),
    wrap('*** Delete File: gone'),
    wrap('*** Delete File: f\n*** Delete File: f'),
    wrap('*** Delete File: f\n-a'),
    wrap('*** Environment ID: local\n*** Delete File: f'),
    wrap('*** Environment ID:\n*** Delete File: f'),
    wrap('\n*** Delete File: f'),
    `${wrap('*** Delete File: f')}\n${wrap('*** Delete File: g')}`,
    `${wrap('*** Delete File: f')}\n\n*** End Patch`,
    '\n  *** Begin Patch  \n  *** Delete File: g \n *** Update File: f  \n@@ \n-a\n   *** End Patch \n\n',
    `<<'EOF'\n${wrap('*** Delete File: f')}\nEOF\n`,
    update('-a\n+A').replaceAll('\n', '\r\n'),
    '*** Begin Patch\n*** End Patch',
    '*** Begin Patch\n*** Delete File: f',
    '',
  ].map((patch) => [ABC, patch]),
  [{ f: 'a\nb' }, update('-a\n+A')],
  [{ f: '' }, update('+first')],
  [{ f: 'a\r\nb\r\n' }, update(' a\n+new\n b')],
  [{ f: 'a\rb\r' }, update('-b\n+B')],
  [{ f: '\ufeffa\nb\n' }, update('-a\n+A')],
  [{ f: '\ufeffa\nb\n' }, update('-b\n+B')],
  [{ f: Buffer.from('a\n\xe9\n', 'latin1') }, update('-a')],
  [{ f: '“quoted” – it’s\u00a0so\n' }, update('-"quoted" - it\'s so\n+plain')],
];

test('apply_patch accepts and rejects what Codex does, with the same result', async () => {
  const { compare } = await newJudge();
  const verdicts = new Set();
  for (const [files, patch] of CASES) verdicts.add(await compare(files, patch));
  expect(verdicts).toEqual(new Set([true, false]));
});

test('and so it does for random patches', async () => {
  const { compare } = await newJudge();
  const text = fc.constantFrom('a', 'a', 'b', 'b', '', ' a', 'b ');
  const file = fc.tuple(fc.array(text, { minLength: 3, maxLength: 9 }), fc.constantFrom('', '\n'));
  const change = fc.tuple(fc.constantFrom(' ', '-', '+'), text).map((parts) => parts.join(''));
  const marker = fc.constantFrom('@@', '@@ a', '', '*** End of File');
  const line = fc.oneof({ arbitrary: change, weight: 3 }, marker);
  let accepted = 0;
  const property = fc.asyncProperty(
    file,
    fc.array(line, { minLength: 1, maxLength: 6 }),
    async ([lines, end], hunk) => {
      if (await compare({ f: lines.join('\n') + end }, update(hunk.join('\n')))) accepted++;
    },
  );
  await fc.assert(property, { seed: 4, numRuns: 150 });
  expect(accepted).toBeGreaterThan(30);
});

test('where Codex loses something, envhop keeps it', async () => {
  const { apply } = await newJudge();
  expect(treeOf((await apply({ f: 'a\r\nb\nc\r\nd\n' }, update('-c\n+C'))).cwd)).toEqual({ f: 'a\r\nb\nC\r\nd\n' });
  expect(treeOf((await apply({ f: 'a\n' }, update('*** Move to: f\n-a\n+A'))).cwd)).toEqual({ f: 'A\n' });
  const { cwd } = await apply({ f: 'a\n' }, update('*** Move to: g\n a'));
  expect(statSync(join(cwd, 'g')).mode & 0o100).toBe(0o100);
});

test('a patch to a file in a wide encoding is refused by its name', async () => {
  const { apply } = await newJudge();
  const utf16 = (text) => Buffer.from(text, 'utf16le');
  for (const [content, encoding] of [
    [utf16('port=8\n'), 'UTF-16LE'],
    [utf16('\ufeffport=8\n'), 'UTF-16LE'],
    [utf16('port=8\n').swap16(), 'UTF-16BE'],
    [Buffer.from('a\0\0\0\n\0\0\0'), 'UTF-32LE'],
  ]) {
    const { cwd, text } = await apply({ f: content }, update('+port=443'));
    expect(text).toContain(`f is encoded as ${encoding}`);
    expect(readFileSync(join(cwd, 'f'))).toEqual(content);
  }
});

test('an edit changes the text as asked, and nothing around it, whatever the line ends', () => {
  const piece = fc.string({ unit: fc.constantFrom('a', ' ', '\n', '\r\n', 'é', '$&') });
  const plain = (text) => text.replaceAll('\r\n', '\n');
  const property = fc.property(piece, piece, piece, piece, (before, inside, after, fresh) => {
    const file = Buffer.from(`${before}<${inside}>${after}`);
    const edited = replaceText(file, `<${plain(inside)}>`, `(${plain(fresh)})`, false).content.toString();
    expect([edited.split('(')[0], edited.split(')')[1]]).toEqual([before, after]);
    expect(plain(edited)).toBe(plain(`${before}(${fresh})${after}`));
    expect(`${replaceText(file, `<${plain(inside)}>`, `(${plain(inside)}>`, false).content}`).toBe(
      `${before}(${inside}>${after}`,
    );
  });
  fc.assert(property, { seed: 4, numRuns: 500 });
});
