import { once } from 'node:events';
import { existsSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { copy } from '../../src/machine/copy.ts';
import { needs } from '../support/hosts.js';
import { describeShells } from '../support/shells.js';
import { AWKWARD_TREE, filledFolder, intercept, treeOf } from './file-support.js';

describeShells((shell) => {
  const newFolder = (script) => filledFolder(shell, script);

  test('a folder keeps its names, bytes, modes and links, also over an earlier copy', async () => {
    const { at, here, sh } = newFolder(`${AWKWARD_TREE}; mkfifo pipe`);
    const server = createServer().listen(at('tree/socket'));
    onTestFinished(() => server.close());
    await once(server, 'listening');
    const { skipped, ...copied } = await copy(here('tree'), here('copy'));
    expect(copied).toMatchObject({ path: at('copy'), files: 15, notes: [] });
    expect(skipped.toSorted()).toEqual(['./pipe', './socket']);
    sh('rm tree/pipe tree/socket');
    expect(treeOf(at('copy'))).toEqual(treeOf(at('tree')));

    sh('for name in big .hidden locked/in; do echo changed >tree/$name; done');
    await copy(here('tree/.'), here('copy'));
    expect(treeOf(at('copy'))).toEqual(treeOf(at('tree')));
  });

  test('a file takes its mode along, and is written through a link that is named, and to second names', async () => {
    const { here, sh } = newFolder(
      'mkdir in; echo new >f; chmod 551 f; echo old >real; ln -s real link; echo older >one; ln one two; : >empty',
    );
    for (const name of ['in', 'link', 'one']) await copy(here('f'), here(name));
    await copy(here('empty'), here('in'));
    expect(sh('cat in/* real two; ls -l in/f real two | cut -c 1-10 | uniq; readlink link')).toBe(
      'new\nnew\nnew\n-r-xr-x--x\nreal\n',
    );
  });

  test('a large folder is merged by a few programs, whatever its size', async () => {
    const { at, here, sh } = newFolder(`for n in $(seq 60); do echo src/$n to/$n; done | xargs mkdir -p
      for n in $(seq 60); do echo new >src/$n/f; echo old >to/$n/f; done
      mkdir -m 1777 src/1/fresh; echo x >src/1/fresh/f; ln -s nowhere src/2/link; ln -s elsewhere to/2/link; echo mine >mine; mv mine to/3`);
    writeFileSync(at('programs'), '');
    intercept(shell, ['cp', 'mv', 'rm', 'find', 'rmdir'], `echo >>${at('programs')}`);
    await copy(here('src/.'), here('to'));
    expect(statSync(at('programs')).size).toBeLessThan(10);
    sh('rm to/3/mine');
    expect(treeOf(at('to'))).toEqual(treeOf(at('src')));
  });

  test('a merge that something is in the way of changes nothing', async () => {
    for (const [obstacle, cause] of [
      ['rm -r z; ln -s ../outside z', 'z is a symbolic link'],
      ['rm z/f; ln -s ../../outside/f z/f', 'z/f is a symbolic link'],
      ['rm z/f; mkdir z/f', 'z/f is a folder'],
      ['rm z/f; mkfifo z/f', 'z/f is a device, a pipe'],
      ['rm -r z; : >z', 'z is not a folder'],
    ]) {
      const { dir, here } = newFolder(`mkdir -p src/a src/z to/a to/z outside; echo safe >outside/f
        for name in a/f z/f; do echo new >src/$name; echo old >to/$name; done; cd to; ${obstacle}`);
      const before = treeOf(dir);
      await expect(copy(here('src/.'), here('to'))).rejects.toThrow(new RegExp(`${cause}.*Nothing was changed`));
      expect(treeOf(dir)).toEqual(before);
    }
  });

  test('a folder with a log that grows is copied', async () => {
    const { at, here, sh } = newFolder('mkdir src; head -c 20000000 /dev/urandom >src/log; echo x >src/other');
    const writer = setInterval(() => writeFileSync(at('src/log'), 'line\n', { flag: 'a' }));
    const { notes } = await copy(here('src'), here('copy')).finally(() => clearInterval(writer));
    sh('head -c $(wc -c <copy/log) src/log | cmp - copy/log; cmp src/other copy/other');
    // Only GNU's tar notices.
    const note = './log changed while it was read, so its copy may lack the change.';
    expect(notes).toEqual(process.platform === 'linux' && ['dash', 'zsh'].includes(shell.name) ? [note] : []);
  });

  test('a sparse file keeps its holes, or is said to have lost them', async (context) => {
    needs(context, 'linux');
    const { at, here, sh } = newFolder(
      'echo data | dd of=sparse bs=1 seek=2000000 2>/dev/null; dd if=/dev/null of=sparse bs=1 seek=4000000 2>/dev/null',
    );
    const { notes } = await copy(here('sparse'), here('copy'));
    sh('cmp sparse copy');
    const isFilled = shell.name === 'busybox';
    expect([notes.length, statSync(at('copy')).blocks > 1000]).toEqual([Number(isFilled), isFilled]);
  });

  test('each repository that a copy overwrites is warned of, before it changes', async () => {
    const { at, here, sh } = newFolder(`mkdir -p src/.git src/sub/.git src/fresh/.git to/.git to/sub/.git
      echo new >src/.git/HEAD; echo old >to/.git/HEAD`);
    const warned = [];
    const onWarning = (sentence) => warned.push(/ in (\S+)\. /.exec(sentence)[1]);
    const stop = new AbortController();
    const stopped = copy(here('src/.'), here('to'), { signal: stop.signal, onWarning: () => stop.abort() });
    await expect(stopped).rejects.toMatchObject({ code: 'cancelled' });
    expect(sh('ls -A to; cat to/.git/HEAD')).toBe('.git\nsub\nold\n');
    await copy(here('src/.'), here('to'), { onWarning });
    expect(warned).toEqual([at('to/.git'), at('to/sub/.git')]);
  });
});

// BusyBox's shell can start its own programs without PATH.
describeShells(
  (shell) => {
    test('a cancel that comes once everything is sent does not claim to have stopped the copy', async () => {
      const { at, here, sh } = filledFolder(shell, 'mkdir src to; echo new >src/f; echo old >to/f');
      intercept(shell, ['mv'], `: >${at('waits')}; until [ -e ${at('go')} ]; do sleep 0.02; done`);
      const stop = new AbortController();
      const copying = copy(here('src/.'), here('to'), { signal: stop.signal });
      await expect.poll(() => existsSync(at('waits'))).toBe(true);
      stop.abort();
      sh(': >go');
      expect(await copying).toMatchObject({ files: 1 });
      expect(sh('ls -A to; cat to/f')).toBe('f\nnew\n');
    });
  },
  { except: ['busybox'] },
);
