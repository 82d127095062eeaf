import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { statSync, writeFileSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { describeShells } from '../support/shells.js';

const { PATH } = process.env;

describeShells((shell) => {
  /** A folder that `script` has filled. Checks run with this machine's own tools. */
  function newFolder(script = '') {
    const dir = shell.newFolder();
    const sh = (more) => execFileSync('/bin/sh', ['-ec', more], { cwd: dir, env: { PATH }, encoding: 'utf8' });
    sh(script);
    return { dir, sh, at: (name) => `${dir}/${name}` };
  }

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
});
