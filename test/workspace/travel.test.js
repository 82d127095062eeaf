// What travels, under every shell.
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import {
  chmodSync,
  existsSync,
  linkSync,
  readFileSync,
  renameSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { needs } from '../support/hosts.js';
import { describePairs, numbered, pathsOf } from './support.js';

const ODD = [
  'a b',
  "it's",
  '-rf',
  '$(id)',
  'x*[y]?',
  'back\\slash',
  'two\nlines',
  'ends\n',
  '日本語',
  `${'long/'.repeat(30)}name`,
];
const odd = (text) =>
  Object.fromEntries(ODD.flatMap((name) => [`odd/${name}`, `${name} dir/f`].map((path) => [path, text])));
const modeOf = (path) => statSync(path).mode & 0o777;

/** Leaves all that is there behind the second from which a scan reports. */
async function age({ sync }) {
  await sleep(1100);
  await sync();
}

describePairs(({ newPair, newPushedPair }) => {
  test('odd names, links, modes and binary files go both ways', async () => {
    const { here, there, push, pull } = newPair({ ...odd('1'), link: '-> odd', run: 'x', empty: '' });
    const [big, bigger] = [randomBytes(2_500_000), randomBytes(3_000_000)];
    here.write({ big });
    chmodSync(here.at('run'), 0o750);
    chmodSync(here.at('empty'), 0o666);
    expect(await push()).toMatchObject({ isNew: true, folder: there.root, conflicts: [] });
    expect(there.read()).toEqual(here.read());
    expect(['run', 'empty', 'odd'].map((name) => modeOf(there.at(name)))).toEqual([0o750, 0o666, 0o755]);
    expect(await pull()).toMatchObject({ cameHome: [], conflicts: [], held: [], notes: [] });

    there.write({ ...odd('2'), link: '-> run', big: bigger, empty: null });
    linkSync(there.at('run'), there.at('hard'));
    chmodSync(there.at('run'), 0o600);
    execFileSync('mkfifo', [there.at('pipe')]);
    expect((await pull()).cameHome).toHaveLength(ODD.length * 2 + 5);
    there.write({ pipe: null, big: null });
    expect(readFileSync(here.at('big')).equals(bigger)).toBe(true);
    here.write({ big: null });
    expect(here.read()).toEqual(there.read());
    expect(modeOf(here.at('run'))).toBe(0o600);

    here.write({ ...odd('3'), 'odd/new\n': 'n', link: '-> odd' });
    expect(await push()).toMatchObject({ conflicts: [], waiting: 0 });
    expect(there.read()).toEqual(here.read());
    here.write(odd(null));
    await push();
    expect(there.read()).toEqual(here.read());
    expect(existsSync(there.at('a b dir'))).toBe(true);
  });

  test('a moved folder and an edit that keeps size and time are seen in an old copy', async () => {
    const pair = await newPushedPair({ 'a/deep/x': 'a', 'b/deep/x': 'b', 'gone/x': 'x', same: '1', ...numbered(9) });
    const { here, there, pull } = pair;
    await age(pair);
    for (const [from, to] of ['ac', 'ba', 'cb']) renameSync(there.at(from), there.at(to));
    renameSync(there.at('gone'), there.at('moved'));
    const { atime, mtime } = statSync(there.at('same'));
    there.write({ same: '2' });
    utimesSync(there.at('same'), atime, mtime);
    expect(pathsOf((await pull()).cameHome)).toEqual(['a/deep/x', 'b/deep/x', 'gone/x', 'moved/x', 'same']);
    expect(here.read()).toEqual(there.read());
  });

  test("files, folders and links take each other's place, and many new files arrive at once", async () => {
    const { here, there, push, pull } = await newPushedPair({ a: '1', 'b/x': '1', c: '-> b', keep: '1' });
    here.write({ a: null, b: null, c: null });
    here.write({ 'a/x': '2', b: '2', 'c/x': '2', ...numbered(450) });
    expect((await push()).conflicts).toEqual([]);
    expect(there.read()).toEqual(here.read());
    there.write({ a: '3', b: null, c: '-> b' });
    there.write({ 'b/x': '3' });
    expect((await pull()).conflicts).toEqual([]);
    expect(here.read()).toEqual(there.read());
  });

  test('a name that is not UTF-8 keeps its bytes', async (context) => {
    needs(context, 'linux');
    const { here, there, sync } = await newPushedPair({ a: '1' });
    const named = ({ root }, byte) => Buffer.concat([Buffer.from(`${root}/caf`), Buffer.from([byte])]);
    writeFileSync(named(here, 0xe9), 'here');
    writeFileSync(named(there, 0xe8), 'there');
    await sync();
    expect([readFileSync(named(there, 0xe9), 'utf8'), readFileSync(named(here, 0xe8), 'utf8')]).toEqual([
      'here',
      'there',
    ]);
  });
});

describePairs(
  ({ newPair, newPushedPair }) => {
    const RULES = { '.gitignore': '.env\nnode_modules/\n*.log\n' };

    test.for([true, false])('ignored files travel neither way, and stay (repository: %s)', async (isRepository) => {
      const ignored = { '.env': 'secret', 'node_modules/x/y.js': 'y' };
      const { here, there, sync } = await newPushedPair(
        { ...RULES, ...ignored, 'src/a': 'a', b: 'b' },
        { isRepository },
      );
      expect(there.read()).toEqual({ ...RULES, 'src/a': 'a', b: 'b' });
      const theirs = { '.env': 'theirs', 'src/run.log': 'log', ...numbered(150, (index) => `node_modules/z/${index}`) };
      there.write({ ...theirs, new: 'n' });
      here.write({ src: null });
      expect(await sync()).toMatchObject({ cameHome: [{ path: 'new' }], sent: [{ path: 'src/a' }], waiting: 0 });
      expect(here.read()).toEqual({ ...RULES, ...ignored, b: 'b', new: 'n' });
      expect(there.read()).toEqual({ ...RULES, ...theirs, b: 'b', new: 'n' });
    });

    test('a tracked file travels whatever the rules say, also inside a folder that scans skip', async () => {
      const { here, there, sync } = await newPushedPair({ ...RULES, a: 'a' }, { isRepository: true });
      there.write(numbered(150, (index) => `node_modules/${index}`));
      await sync();
      here.write({ 'node_modules/patched.js': '1' });
      here.git('add', '-f', 'node_modules/patched.js');
      expect(pathsOf((await sync()).sent)).toEqual(['node_modules/patched.js']);
      there.write({ 'node_modules/patched.js': '2' });
      expect(pathsOf((await sync()).cameHome)).toEqual(['node_modules/patched.js']);
    });

    test('a file that becomes ignored stays on both sides, and one that stops being ignored comes home', async () => {
      const pair = await newPushedPair({ '.gitignore': 'out/\n', data: 'd', a: 'a' });
      const { here, there, sync } = pair;
      there.write({ 'out/result': 'r' });
      await age(pair);
      here.write({ '.gitignore': 'data\n' });
      expect(await sync()).toMatchObject({ sent: [{ path: '.gitignore' }], cameHome: [{ path: 'out/result' }] });
      here.write({ data: null });
      expect(await sync()).toMatchObject({ sent: [], cameHome: [] });
      expect(there.read().data).toBe('d');
    });

    test('what new rules from the copy ignore stays there, as does a folder that ignores itself', async () => {
      const { here, there, pull } = await newPushedPair({ '.gitignore': '', a: 'a' });
      there.write({
        '.gitignore': 'build/\n',
        'build/out': 'o',
        '.venv/.gitignore': '*\n',
        '.venv/bin/python': '-> /usr/bin/x',
      });
      expect(await pull()).toMatchObject({ cameHome: [{ path: '.gitignore' }], held: [], waiting: 0 });
      there.write({ '.venv/lib/more': 'm' });
      expect(await pull()).toMatchObject({ cameHome: [], held: [], waiting: 0 });
      expect(Object.keys(here.read())).toEqual(['.gitignore', 'a']);
    });

    test('envhop.toml includes and excludes, as people type it', async () => {
      const settings = '\ufeff[workspace]\r\ninclude = [".env", "data/"]\r\n\r\nexclude = ["*.bin", "/docs"]\r\n';
      const kept = { 'envhop.toml': settings, '.gitignore': '.env\ndata\n', '.env': 'e', 'data/a': 'a', 'x/docs': 'd' };
      const { there } = await newPushedPair({ ...kept, 'data/b.bin': 'b', 'docs/c': 'c' });
      expect(there.read()).toEqual(kept);
    });

    test("a submodule's files travel by its own rules, and a sparse checkout deletes nothing", async () => {
      const inner = newPair({ '.gitignore': 'secret\n', lib: '1' }, { isRepository: true }).here;
      const { here, there, sync } = newPair({ 'in/a': 'a', 'out/b': 'b' }, { isRepository: true });
      here.git('-c', 'protocol.file.allow=always', 'submodule', '-q', 'add', inner.root, 'in/sub');
      here.git('commit', '-qm', 'Add a submodule');
      here.write({ 'in/sub/secret': 's' });
      await sync();
      expect(Object.keys(there.read())).toEqual(['.gitmodules', 'in/a', 'in/sub/.gitignore', 'in/sub/lib', 'out/b']);
      here.git('sparse-checkout', 'set', 'in');
      there.write({ 'in/sub/lib': '2', 'in/sub/secret': 'theirs' });
      expect(await sync()).toMatchObject({ sent: [], cameHome: [{ path: 'in/sub/lib' }] });
      expect(there.read()['out/b']).toBe('b');
    });

    test('a watcher tells of saves without a scan, and a sync with one misses nothing', async () => {
      const { here, there, workspace, sync } = await newPushedPair(
        { ...RULES, 'a/b/c': '1', d: '1' },
        { watches: true },
      );
      const edits = [
        { 'a/b/c': '2' },
        { 'new/deep/f': '1' },
        { 'new/deep/f': '2' },
        { a: null, 'a/b/c': '3' },
        { 'a/b/c': '4' },
        { d: null },
      ];
      for (const edit of edits) {
        here.write(edit);
        await expect.poll(() => workspace.hasSeenLocalChanges()).toBe(true);
        await sync();
        expect(there.read()).toEqual(here.read());
      }
      there.write({ 'from/there': 't' });
      await sync();
      expect(await workspace.hasSeenLocalChanges()).toBe(false);
      workspace.close();
    });
  },
  { only: ['dash'] },
);
