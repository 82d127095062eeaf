import { randomBytes } from 'node:crypto';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { LOCAL } from '../../src/hops/target.ts';
import { describeShells } from '../support/shells.js';
import { change, filledFolder, intercept, treeOf } from './file-support.js';

describeShells((shell) => {
  const newFolder = (script) => filledFolder(shell, script);

  test('paths are described without being opened', async () => {
    const { at } = newFolder(
      'printf abc >"a *"; mkdir d; mkfifo pipe; ln -s "a *" link; ln -s loop loop; ln -s no gone',
    );
    const found = await shell.machine.describe([
      ...['a *', 'd', 'pipe', 'link', 'loop', 'gone', 'a */x'].map(at),
      '/dev/null',
    ]);
    expect(found.map(({ kind, isLink, size }) => `${kind} ${isLink} ${size}`)).toEqual([
      'file false 3',
      'folder false 0',
      'pipe false 0',
      'file true 3',
      'loop true 0',
      'missing true 0',
      'missing false 0',
      'device false 0',
    ]);
  });

  test('links are followed to a real path, also where that does not exist yet', async () => {
    const { dir, at } = newFolder('mkdir d; ln -s d alias; ln -s alias/new/f link');
    expect(await shell.machine.inspect(at('link'))).toMatchObject({
      kind: 'missing',
      realPath: at('d/new/f'),
      folder: at('d'),
      ownPath: at('link'),
    });
    expect(await shell.machine.passesLink(at('alias/x'))).toBe(true);
    expect(await shell.machine.passesLink(at('d/x'))).toBe(false);
    expect(await shell.machine.resolveFolder('d', dir)).toBe(at('d'));
    expect(await shell.machine.resolveFolder('~')).toBe(shell.home);
    await expect(shell.machine.resolveFolder('link', dir)).rejects.toMatchObject({ code: 'not-found' });
  });

  test('a file is read whole, in part, or as a stream', async () => {
    const { machine } = shell;
    const { dir, at } = newFolder();
    const bytes = randomBytes(1_200_000);
    writeFileSync(at('f'), bytes);
    expect((await machine.readFile(at('f'), 2e6)).equals(bytes)).toBe(true);
    expect(await machine.readRange(at('f'), 1, 5)).toEqual(bytes.subarray(1, 6));
    expect(await machine.readRange(at('f'), 1_199_998, 5)).toEqual(bytes.subarray(-2));
    expect(await machine.readRange(at('f'), 2e6, 5)).toHaveLength(0);
    expect((await buffer(machine.readStream(at('f'), 7))).equals(bytes.subarray(7))).toBe(true);
    await expect(machine.readFile(at('f'), 1_100_000)).rejects.toMatchObject({ code: 'over-limit' });
    await expect(machine.readRange(dir, 0, 1)).rejects.toMatchObject({ code: 'wrong-kind' });
    await expect(buffer(machine.readStream(at('gone')))).rejects.toMatchObject({ code: 'not-found' });
  });

  test('several files are read together, with the same result as one by one', async () => {
    const { machine } = shell;
    const { at } = newFolder(`printf 'a\\000\\377\\n' >a; : >empty; printf b >'b <=='; ln -s a link; mkfifo pipe
      printf '\\n==> %s <==\\n' "$PWD/a" >heading; head -c 1100000 /dev/zero >big; echo c >'c\n==> d'`);
    const inHex = ({ content, ...entry }) => ({ ...entry, content: content?.toString('hex') });
    for (const odd of ['empty', 'heading', 'c\n==> d', 'big', 'pipe', 'missing']) {
      const paths = ['b <==', odd, 'a', 'link'].map(at);
      const alone = await Promise.all(paths.map((path) => machine.inspect(path, 2e6)));
      expect((await machine.inspectEach(paths, 2e6)).map(inHex)).toEqual(alone.map(inHex));
    }
    await expect(machine.inspectEach([at('a'), at('empty')], 3)).rejects.toMatchObject({ code: 'over-limit' });
  });

  test('folders are made, walked and removed', async () => {
    const { machine } = shell;
    const { dir, at, sh } = newFolder('mkdir .hid; touch .hid/x "f g"; ln -s "f g" link; ln -s a alias');
    await expect(machine.makeFolder(at('a/b'))).rejects.toMatchObject({ code: 'not-found' });
    await machine.makeFolder(at('a/b'), { recursive: true, private: true });
    expect(statSync(at('a/b')).mode & 0o777).toBe(0o700);
    await expect(machine.makeFolder(at('a'))).rejects.toMatchObject({ code: 'conflict' });

    const walk = async (options) =>
      (await machine.walk(dir, options)).entries.map(({ name, kind }) => `${kind} ${name}`);
    expect(await walk({ depth: 2 })).toEqual(['folder .hid', 'file .hid/x', 'folder a', 'folder a/b', 'file f g']);
    expect(await walk({ depth: 2, followLinks: true, skipHidden: true })).toEqual([
      ...['folder .hid', 'folder a', 'folder a/b', 'folder alias', 'folder alias/b', 'file f g'],
    ]);

    await expect(machine.remove(at('a'))).rejects.toMatchObject({ code: 'conflict' });
    await expect(machine.remove(at('gone'))).rejects.toMatchObject({ code: 'not-found' });
    await machine.remove(at('gone'), { force: true });
    await machine.remove(at('alias'), { recursive: true });
    await machine.remove(at('.hid'), { recursive: true });
    expect(sh('ls -A . a')).toBe('.:\na\nf g\nlink\n\na:\nb\n');
  });

  test('any bytes are written under any name, in the request or on a stream', async () => {
    const { at, sh } = newFolder();
    const names = ['-n', "it's\nnew\n", 'a b/*/$(x)', 'back\\slash%s'];
    for (const sizes of [
      [0, 1, 40_000, 9],
      [0, 300_000, 0, 0],
      [5, 200_000, 0, 200_000],
    ]) {
      const contents = sizes.map((size) => randomBytes(size));
      await change(shell.machine, Object.fromEntries(names.map((name, index) => [at(name), contents[index]])));
      expect(names.map((name, index) => readFileSync(at(name)).equals(contents[index]))).not.toContain(false);
    }
    await shell.machine.writeFile(at('text'), Buffer.from('-日本%'.repeat(20_000)));
    expect(readFileSync(at('text'), 'utf8')).toBe('-日本%'.repeat(20_000));
    expect(sh(`find . ${shell.env.ENVHOP_HOME} -name '.envhop*'`)).toBe('');
  });

  test('a change keeps modes and second names, and replaces a plain file in one step', async () => {
    const { at, sh } = newFolder(
      'echo old >f; chmod 2751 f; echo longer >g; ln g h; head -c 2000000 /dev/zero >big; chmod 640 big',
    );
    const before = statSync(at('f')).ino;
    await change(shell.machine, { [at('f')]: (old) => `${old}new`, [at('g')]: 'g', [at('big')]: 'small' });
    expect(sh('cat f h big; ls -A')).toBe('old\nnewgsmallbig\nf\ng\nh\n');
    expect(['f', 'big'].map((name) => statSync(at(name)).mode & 0o7777)).toEqual([0o2751, 0o640]);
    expect(statSync(at('f')).ino).not.toBe(before);
  });

  test('so does a change of many files, which is undone as a whole too', async () => {
    // The shell then has children, which the change must not wait for.
    await shell.machine.prepareJobs({ skipLogin: true });
    const names = ['a', 'b', 'c', 'd/e', 'd/f', 'two\nlines'];
    const state = 'cat a b c d/e d/f two*; ls -l a b | cut -c 1-10; find . -name ".envhop*"';
    for (const [odd, mode, second] of [
      ['true', 'rw-r--r--', 'old'],
      ['chmod 2751 a', 'rwxr-s--x', 'old'],
      ['ln -f c second', 'rw-r--r--', 'new'],
    ]) {
      const { at, sh } = newFolder(
        `umask 022; mkdir d; for name in '${names.join("' '")}' second z; do printf old >"$name"; done; ${odd}`,
      );
      const files = Object.fromEntries(names.map((name) => [at(name), () => 'new']));
      const before = treeOf(at(''));
      await expect(change(shell.machine, { ...files, [at('z/under')]: 'x' })).rejects.toThrow(/Nothing was changed/);
      expect(treeOf(at(''))).toEqual(before);
      await change(shell.machine, files);
      expect([sh(state), sh('cat second')]).toEqual([`${'new'.repeat(6)}-${mode}\n-rw-r--r--\n`, second]);
    }
  });

  test('a change whose last step fails is undone', async () => {
    const { at, sh } = newFolder('for name in a b c z; do echo $name >$name; done; ln b b2');
    const changing = change(shell.machine, {
      [at('a')]: 'x',
      [at('b')]: 'x',
      [at('c')]: null,
      [at('d/e/f')]: 'x',
      [at('z/under')]: 'x',
    });
    await expect(changing).rejects.toThrow(/^Cannot write .*z\/under: .*Nothing was changed\.$/);
    expect(sh('ls -A; cat a b2 c')).toBe('a\nb\nb2\nc\nz\na\nb\nc\n');
  });

  test('edits from two envhops all land, also through names in two folders', async () => {
    const { at, sh } = newFolder('mkdir d; : >plain; : >linked; ln linked d/linked');
    const machines = [shell.machine, shell.newMachines().to(LOCAL)];
    // It stretches the time between the last look at a file and its replacement.
    intercept(shell, ['mv'], 'sleep 0.03');
    for (const names of [
      ['plain', 'plain'],
      ['linked', 'd/linked'],
    ]) {
      const edit = (index) => change(machines[index % 2], { [at(names[index % 2])]: (old) => `${old}${index}\n` });
      await Promise.all(Array.from({ length: 8 }, (_, index) => edit(index)));
      expect(sh(`sort -n ${names[0]} | xargs`)).toBe('0 1 2 3 4 5 6 7\n');
    }
  });
});

describeShells(
  (shell) => {
    test('locks that a killed change of another account left are broken, after one wait', async () => {
      const { at, sh } = filledFolder(
        shell,
        'for d in 1 2 3 4 5 6 7; do mkdir $d; echo stranger >$d/.envhop-lock; done',
      );
      await change(shell.machine, Object.fromEntries([...'1234567'].map((folder) => [at(`${folder}/f`), 'x'])));
      expect(sh('cat */f; find . -name ".envhop*"')).toBe('xxxxxxx');
    });
  },
  { only: ['busybox'] },
);

describeShells(
  (shell) => {
    const names = [...'abcdefgh'];
    const newFiles = () => filledFolder(shell, `for name in ${names.join(' ')}; do printf old >$name; done`);
    const changeAll = (at) => change(shell.machine, Object.fromEntries(names.map((name) => [at(name), 'new'])));

    test('many files are read, compared and renamed by one program each', async () => {
      const { at, sh } = newFiles();
      const log = `${shell.tmp}/programs`;
      intercept(shell, ['head', 'ln', 'ls', 'mv', 'perl'], `echo "\${0##*/}" >>${log}`);
      const plan = async () =>
        (await shell.machine.inspectEach(names.map(at), 100)).map((entry) => ({ entry, content: Buffer.from('new') }));
      await shell.machine.changeFiles(plan);
      expect([sh('cat *'), readFileSync(log, 'utf8')]).toEqual(['new'.repeat(8), 'head\nls\nperl\n']);
    });

    test.for([
      ['fails', 'exit 1'],
      ['stops halfway', 'set -- "$1" "$2" "$3" "$4" "$5" "$6"'],
      ['dies between two calls', 'ln "$3" "${4%new}old"; exit 137'],
    ])('a change is whole although perl %s', async ([, fault]) => {
      const { at, sh } = newFiles();
      intercept(shell, ['perl'], fault);
      await changeAll(at);
      expect(sh('cat *; ls -A | xargs')).toBe(`${'new'.repeat(8)}${names.join(' ')}\n`);
    });

    test('a change fails whole if something removes one of its hidden files', async () => {
      const { at, sh } = newFiles();
      intercept(shell, ['perl'], 'rm "$6"');
      await expect(changeAll(at)).rejects.toThrow(/^Cannot write .*b: .*Nothing was changed/);
      expect(sh('cat *; ls -A | xargs')).toBe(`${'old'.repeat(8)}${names.join(' ')}\n`);
    });
  },
  { only: ['dash'] },
);
