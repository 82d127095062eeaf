import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { which } from '../../lab/programs.js';
import { runSearch } from '../../src/tools/search.ts';
import { describeShells } from '../support/shells.js';
import { newToolFolder } from './project.js';
import { LINES, patterns } from './search-patterns.js';

const [RG, GIT, ICONV] = ['rg', 'git', 'iconv'].map(which);
const RUNS = Number(process.env.FUZZ_RUNS ?? 25);
const SEED = Number(process.env.FUZZ_SEED ?? 12);

function newProject(shell, files) {
  const context = newToolFolder(shell, files);
  const { cwd } = context;
  const search = (input, seconds = 120) => runSearch(input, context, seconds);
  const ripgrep = (...args) => spawnSync(RG, ['--no-config', ...args, '.'], { cwd, encoding: 'utf8' });
  return { cwd, search, ripgrep, lines: async (input) => (await search(input)).split('\n').slice(1) };
}

/** Puts a program on the set-up's PATH for one test. */
function provide(shell, context, name, path) {
  context.skip(!path, `needs ${name}`);
  symlinkSync(path, join(shell.bin, name));
  context.onTestFinished(() => rmSync(join(shell.bin, name)));
}

function hide(shell, context, name) {
  const [path, aside] = [join(shell.bin, name), join(shell.bin, 'aside')];
  renameSync(path, aside);
  context.onTestFinished(() => renameSync(aside, path));
}

const sorted = (output) => output.match(/(?<=^\.\/).*/gm)?.sort() ?? [];

describeShells((shell) => {
  const hasOwnGit = shell.name !== 'busybox';

  describe.for(shell.name === 'dash' ? ['grep', 'rg'] : ['grep'])('with %s', (matcher) => {
    const open = (context, files) => {
      if (matcher === 'rg') provide(shell, context, 'rg', RG);
      return newProject(shell, files);
    };

    test('it gives lines, files, context and pages, in the order of the names', async (context) => {
      const { cwd, search, lines } = open(context, {
        'src/a.py': 'one\ndef f1():\n  Needle -x\nfour\nfive\nsix\nneedle\n',
        'src/deep/b c.js': 'needle\r\n',
        '.git/x': 'needle',
        '.hidden': '\ufeffneedle',
        binary: 'needle\n\0',
        many: Array.from({ length: 450 }, (_, index) => `${index + 1}\n`).join(''),
      });
      execFileSync('mkfifo', [join(cwd, 'pipe')]);
      symlinkSync('.hidden', join(cwd, 'link'));
      expect(await search({ pattern: '^needle' })).toBe(
        '3 matching lines\n.hidden:1:needle\nsrc/a.py:7:needle\nsrc/deep/b c.js:1:needle',
      );
      expect(await search({ pattern: 'NEEDLE', ignore_case: true, files_only: true, offset: 1 })).toBe(
        '2 files\nsrc/a.py\nsrc/deep/b c.js',
      );
      expect(await lines({ pattern: '-x|needle$', path: 'src/a.py', context: 1 })).toEqual([
        ...['src/a.py-2-def f1():', 'src/a.py:3:  Needle -x', 'src/a.py-4-four'],
        ...['--', 'src/a.py-6-six', 'src/a.py:7:needle'],
      ]);
      expect(await lines({})).toEqual(['.hidden', 'binary', 'many', 'src/a.py', 'src/deep/b c.js']);
      expect(await lines({ path: `${cwd}/src/`, glob: 'src/*/*.js' })).toEqual([`${cwd}/src/deep/b c.js`]);
      expect((await lines({ pattern: '.', path: 'many', offset: 200 })).slice(-2)).toEqual([
        'many:400:400',
        '[There are more. Continue with offset=400, or narrow the pattern, path or glob.]',
      ]);
      expect(await search({ pattern: '.', path: 'many', offset: 449 })).toBe('1 matching line\nmany:450:450');
      expect(await search({ pattern: 'needle', path: 'binary' })).toContain('It is a binary file');
      await expect(search({ pattern: 'a', path: 'gone' })).rejects.toMatchObject({ code: 'not-found' });
      await expect(search({ pattern: 'a', path: 'pipe' })).rejects.toThrow('named pipe');
      for (const pattern of ['(', 'foo(?=\\()', '(a)\\1'])
        await expect(search({ pattern })).rejects.toThrow('Cannot search');
    });

    test('a long line is cut around its match, and no name passes for another', async (context) => {
      const { lines } = open(context, {
        long: `${'é'.repeat(5000)}needle${'b'.repeat(5000)}\n`,
        'x\nother': 'needle\n',
        'end\n': 'needle\n',
        other: 'nothing\n',
        'late-nul': `${'text\n'.repeat(2000)}\0\0\nneedle\n`,
      });
      expect(await lines({ pattern: 'needle' })).toEqual([
        '"end\\n":1:needle',
        'late-nul:2002:needle',
        `long:1:[…cut…]${'é'.repeat(100)}needle${'b'.repeat(294)}[…cut…]`,
        '"x\\nother":1:needle',
      ]);
    });

    test('ignored files are left out, unless the path or the glob names them', async (context) => {
      if (!hasOwnGit) provide(shell, context, 'git', GIT);
      const names = [
        'a.js',
        'a.log',
        'private',
        'node_modules/m/i.js',
        'src/b.js',
        'src/b.log',
        'inner/c.log',
        'inner/out',
      ];
      const { cwd, lines } = open(context, {
        ...Object.fromEntries(names.map((name) => [`repo/${name}`, 'needle\n'])),
        'repo/.gitignore': 'node_modules/\n*.log\n',
        'repo/inner/.gitignore': 'out\n',
      });
      for (const folder of ['repo', 'repo/inner'])
        execFileSync(GIT, ['init', '--quiet', '--template=', join(cwd, folder)]);
      mkdirSync(join(cwd, 'repo/.git/info'));
      writeFileSync(join(cwd, 'repo/.git/info/exclude'), 'private\n');
      const found = async (input) => (await lines({ pattern: 'needle', files_only: true, ...input })).join(' ');
      for (const input of [{}, { path: 'repo' }, { glob: '**/*' }])
        expect(await found(input)).toBe('repo/a.js repo/inner/c.log repo/src/b.js');
      expect(await lines({ path: 'repo/src' })).toEqual(['repo/src/b.js']);
      expect(await found({ path: 'repo/node_modules' })).toBe('repo/node_modules/m/i.js');
      expect(await found({ glob: '*.log' })).toBe('repo/a.log repo/inner/c.log repo/src/b.log');
    });

    test('without git, ripgrep leaves out ignored files, and else a note says that they are in', async (context) => {
      const { lines } = open(context, { '.git/HEAD': '', '.gitignore': 'out\n', out: 'needle', a: 'needle' });
      if (hasOwnGit) hide(shell, context, 'git');
      const note = '[Files that .gitignore names are included, since the target has neither git nor ripgrep.]';
      expect(await lines({ pattern: 'needle' })).toEqual([
        'a:1:needle',
        ...(matcher === 'rg' ? [] : ['out:1:needle', note]),
      ]);
    });

    test('UTF-16 is searched where there is iconv', async (context) => {
      const text = Buffer.from('\ufeffone\r\nGrüße 上\r\n', 'utf16le');
      const { lines } = open(context, { be: Buffer.from(text).swap16(), le: text });
      expect(await lines({ pattern: 'üße' })).toEqual(['[Not searched, since UTF-16 needs iconv there: be, le.]']);
      provide(shell, context, 'iconv', ICONV);
      expect(await lines({ pattern: 'üße' })).toEqual(['be:2:Grüße 上', 'le:2:Grüße 上']);
    });
  });
});

describeShells(
  (shell) => {
    test('grep gives what ripgrep does for any pattern', async (context) => {
      context.skip(!RG, 'needs rg');
      const { lines, ripgrep } = newProject(shell, { f: LINES });
      const numbers = (found) => found.map((line) => line.split(':')[1]);
      const property = fc.asyncProperty(patterns, async (pattern) => {
        const { status, stdout } = ripgrep('-n', '-e', pattern);
        fc.pre(status !== 2);
        expect(numbers(await lines({ pattern }))).toEqual(numbers(stdout.match(/^\.\/f:\d+/gm) ?? []));
      });
      const examples = ['(?i)foo', 'a\\tb', '\\x46oo', '\\p{Lu}oo', '\\bfoo\\b', '^.{3}$', '([^a]foo)+', '(.foo)+'].map(
        (one) => [one],
      );
      await fc.assert(property, { seed: SEED, numRuns: RUNS + examples.length, examples });
    });

    test('a glob chooses the files that it does for ripgrep', async (context) => {
      context.skip(!RG, 'needs rg');
      const folders = ['', 'lib/', 'lib/a/', 'a/lib/', 'b.c/'];
      const files = folders.flatMap((folder) =>
        ['a.js', 'x.c', '.js', 'é.c', '[a]', 'b-'].map((name) => folder + name),
      );
      const { lines, ripgrep } = newProject(shell, Object.fromEntries(files.map((name) => [name, ''])));
      const name = fc.constantFrom(
        ...'* ** lib a ? *.js *.c *.{js,c} [a-c]* [!a]* \\[a\\] ??.c *[]-] {lib,a} a**'.split(' '),
      );
      const globs = fc
        .tuple(
          fc.constantFrom('', '!', '/', '!/'),
          fc.array(name, { minLength: 1, maxLength: 3 }),
          fc.constantFrom('', '', '/'),
        )
        .map(([start, parts, end]) => start + parts.join('/') + end);
      const property = fc.asyncProperty(globs, async (glob) => {
        expect((await lines({ glob })).sort()).toEqual(sorted(ripgrep('--files', '--hidden', '-g', glob).stdout));
      });
      await fc.assert(property, { seed: SEED, numRuns: RUNS, examples: [['!*.c'], ['lib/*.js']] });
    });

    test('lines that only grep takes for matches hide none that are', async () => {
      const { lines } = newProject(shell, { f: `${'é\n'.repeat(1000)}É\n` });
      expect(await lines({ pattern: '\\p{Lu}' })).toEqual(['f:1001:É']);
      expect(await lines({ pattern: '\\p{Lu}', files_only: true })).toEqual(['f']);
    });

    test('a search that is stopped keeps what it has found', async (context) => {
      const { cwd, search } = newProject(shell, { a: 'needle\n', endless: `needle\n${'text\n'.repeat(2000)}` });
      context.onTestFinished(() => rmSync(join(cwd, 'endless')));
      execFileSync(process.execPath, ['-e', 'fs.truncateSync("endless", 2 ** 40)'], { cwd });
      expect(await search({ pattern: 'needle' }, 2)).toBe(
        '2 matching lines\na:1:needle\nendless:1:needle\n[Stopped after 2 s. Narrow the path.]',
      );
    });
  },
  { only: ['dash', 'busybox'] },
);

describeShells(
  (shell) => {
    test('a missing program is an error, and not a search that found nothing', async (context) => {
      hide(shell, context, 'xargs');
      await expect(newProject(shell, { a: 'needle' }).search({ pattern: 'needle' })).rejects.toThrow('has no xargs');
    });

    test('many long lines do not use up the output, and a pattern that would take for ever is refused', async (context) => {
      const { search, lines } = newProject(shell, {
        data: `needle ${'x'.repeat(100_000)}\n`.repeat(90),
        a: `${'a'.repeat(60)}é`,
      });
      expect(await lines({ pattern: 'needle', offset: 89 })).toEqual([`data:90:needle ${'x'.repeat(393)}[…cut…]`]);
      expect(await search({ pattern: 'x$', path: 'data' })).toMatch(/^79 matching lines\n.*\n\[Stopped after 8 MB/s);
      await expect(search({ pattern: '(a*)*\\p{Lu}', path: 'a' })).rejects.toMatchObject({ code: 'unsupported' });
      provide(shell, context, 'rg', RG);
      // A full page, of more lines than came whole. So each shows its start, and that it goes on.
      expect(await search({ pattern: 'x$', path: 'data' })).toMatch(
        /^86 matching lines\n(data:\d+:needle x+\[…cut…\]\n){86}\[There are more/,
      );
    });
  },
  { only: ['dash'] },
);
