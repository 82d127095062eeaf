import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test, vi } from 'vitest';
import { lab, newUser } from '../../lab/lab.js';
import { parseTarget } from '../../src/hops/target.ts';
import { copy } from '../../src/machine/copy.ts';
import { Machines } from '../../src/machine/machines.ts';
import { copyAll } from '../../src/tools/copy.ts';
import { AWKWARD_TREE, treeOf } from '../machine/file-support.js';
import { IN_BOX, needs, newContainer, newFolder, onHost, unique } from '../support/hosts.js';

vi.stubEnv('PATH', lab.path);
const machines = new Machines({ connectSeconds: 30 });
afterAll(() => machines.close());

const at = (id, path) => ({ machine: machines.to(parseTarget(id)), path });
const sh = (cwd, script) => execFileSync('sh', ['-ec', script], { cwd, encoding: 'latin1' });

function newProject(script = '') {
  const { project } = newUser();
  sh(project, script);
  return { project, here: (path) => at('local', `${project}/${path}`), sh: (more) => sh(project, more) };
}

test('a folder keeps its names, bytes, modes and links through a host and a container', async (context) => {
  needs(context, 'docker');
  const { project, here, sh } = newProject(`${AWKWARD_TREE}; mkfifo pipe`);
  const [onH1, inBox] = [await newFolder('h1'), `/tmp/${unique('tree')}`];
  const first = await copy(here('tree'), at('ssh:h1', onH1));
  expect(first).toMatchObject({ path: `${onH1}/tree`, files: 15, skipped: ['./pipe'] });
  await copy(at('ssh:h1', `${onH1}/tree`), at(IN_BOX.h2, inBox));
  await copy(at(IN_BOX.h2, inBox), here('back'));

  sh('rm tree/pipe');
  expect(treeOf(`${project}/back`)).toEqual(treeOf(`${project}/tree`));
  expect(readdirSync(project)).toEqual(['back', 'tree']);
});

test('a file goes into a folder or takes a name, with its mode, and replaces what was there', async () => {
  const { project, here, sh } = newProject('mkdir in; echo old >real; ln -s real link; echo old >one; ln one two');
  const bytes = randomBytes(3_000_000);
  writeFileSync(join(project, '-x y'), bytes, { mode: 0o751 });
  const folder = await newFolder('h1');
  await copy(here('-x y'), at('ssh:h1', folder));
  for (const name of ['in', 'link', 'one']) await copy(at('ssh:h1', `${folder}/-x y`), here(name));
  for (const name of ['in/-x y', 'real', 'two']) expect(readFileSync(join(project, name)).equals(bytes)).toBe(true);
  expect(sh('ls -l in link | cut -c1-10')).toMatch(/^l.*-rwxr-x--x/s);
});

test('a file that claims to be empty arrives as it is', async (context) => {
  needs(context, 'linux');
  const { here, sh } = newProject();
  await copy(at('ssh:h2', '/proc/sys/kernel/ostype'), here('name'));
  expect(sh('cat name')).toBe('Linux\n');
});

test('a file does not follow a link that lies in the folder that is named', async () => {
  const { here, sh } = newProject('mkdir to; echo safe >outside; echo new >f; ln -s ../outside to/f');
  await expect(copy(here('f'), here('to'))).rejects.toThrow('to/f is a symbolic link');
  expect(sh('readlink to/f; cat outside')).toBe('../outside\nsafe\n');
});

test('what this account may not change stops a merge before its first change, unless it is the same', async () => {
  const { here, sh } = newProject(
    'mkdir -p src/a src/z; echo 1 >src/a/f; echo 1 >src/z/f; echo 1 >src/ro; chmod 444 src/ro',
  );
  const folder = await newFolder('h1');
  const again = () => copy(here('src/.'), at('ssh:h1', folder));
  await again();
  await onHost('h1', `chmod 555 ${folder}/z`);
  sh('echo 2 >src/a/f; echo 2 >src/z/f');
  await again();
  sh('echo 3 >src/a/f; : >src/z/new');
  await expect(again()).rejects.toThrow(/may not write in .*\/z\. Nothing was changed/);
  sh('rm -f src/z/new src/ro; echo 3 >src/ro');
  await expect(again()).rejects.toMatchObject({
    code: 'no-permission',
    message: expect.stringContaining('/ro. Nothing'),
  });
  await expect(copy(here('src/ro'), at('ssh:h1', folder))).rejects.toMatchObject({ code: 'no-permission' });
  expect(await onHost('h1', `cd ${folder}; chmod 755 z; cat a/f z/f ro; find . -name '.envhop*'`)).toBe('2\n2\n1');
});

test('a sparse file in a folder is sent without its holes', async (context) => {
  needs(context, 'linux');
  const { project, here, sh } = newProject(
    'mkdir src; for n in $(seq 30); do echo $n | dd of=src/f bs=1 seek=${n}00000 2>/dev/null; done; truncate -s 5M src/f',
  );
  await copy(here('src'), here('copy'));
  sh('cmp src/f copy/f');
  expect(statSync(join(project, 'copy/f')).blocks).toBeLessThan(1000);
});

test('several sources go into a folder, and none takes the place of another', async () => {
  const { here, sh } = newProject('mkdir a b to; echo a >a/f; echo b >b/f; echo g >g');
  const copyTo = (names, to) => copyAll(names.map(here), here(to), {});
  await expect(copyTo(['g', 'a/f', 'b/f'], 'to')).rejects.toThrow('would get the same name');
  await expect(copyTo(['g'], 'caf\ufffd')).rejects.toThrow('is not a UTF-8 name');
  await expect(copyTo(['g', 'a/f'], 'b/f')).rejects.toThrow('there is no folder');
  await expect(copyTo(['a', 'g'], 'new')).rejects.toThrow('there is no folder');
  expect(sh('ls . to')).toBe('.:\na\nb\ng\nto\n\nto:\n');
  await expect(copyTo(['a', 'g', 'gone'], 'to')).rejects.toThrow(
    /there is no .*gone\. The 2 sources before it were copied/,
  );
  expect(sh('cat to/a/f to/g')).toBe('a\ng\n');
});

test.for([
  ['missing', 'x', 'there is no'],
  ['pipe', 'x', 'is a device, a pipe or a socket'],
  ['file', 'pipe', 'is a device, a pipe or a socket'],
  ['file', 'no/such', 'there is no folder'],
  ['file', 'new/', 'there is no folder'],
  ['folder', 'file', 'is not a folder'],
  ['folder', 'folder/inner', 'inside the source'],
])('copying %s to %s is refused, and changes nothing', async ([from, to, cause]) => {
  const { here, sh } = newProject('mkdir folder; echo x >file; mkfifo pipe');
  await expect(copy(here(from), here(to))).rejects.toThrow(cause);
  expect(sh('find . | sort')).toBe('.\n./file\n./folder\n./pipe\n');
});

test('a full disk leaves the old content, and no stray file', async (context) => {
  needs(context, 'docker');
  const name = await newContainer('h1', '--tmpfs /small:size=64k');
  const { here } = newProject('echo old >small; mkdir folder; head -c 3000000 /dev/zero >folder/big');
  const there = (path) => at(`ssh:h1>docker:${name}`, path);
  await copy(here('small'), there('/small/file'));
  await expect(copy(here('folder/big'), there('/small/file'))).rejects.toThrow('the disk is full');
  await expect(copy(here('folder'), there('/small'))).rejects.toThrow('the disk is full');
  expect(await onHost('h1', `docker exec ${name} sh -c 'ls -A /small; cat /small/file'`)).toBe('file\nold');
});

test('a merge overwrites a file that is mounted', async (context) => {
  needs(context, 'docker');
  const bound = `${await newFolder('h1')}/bound`;
  await onHost('h1', `echo old >${bound}`);
  const name = await newContainer('h1', `--volume '${bound}:/to/a b'`);
  const { here } = newProject('mkdir src; echo new >"src/a b"; echo new >src/c');
  await copy(here('src/.'), at(`ssh:h1>docker:${name}`, '/to'));
  expect(await onHost('h1', `cat ${bound}; docker exec ${name} ls -A /to`)).toBe('new\na b\nc');
});

test('a folder with a file that cannot be read is not copied at all', async () => {
  const folder = await newFolder('h1');
  await onHost('h1', `cd ${folder}; touch open shut; chmod 0 shut`);
  const { project, here } = newProject();
  await expect(copy(at('ssh:h1', folder), here('copy'))).rejects.toThrow(/shut.*Permission denied/);
  expect(readdirSync(project)).toEqual([]);
});

test('progress is reported, and a cancelled copy leaves nothing', async () => {
  const { project, here } = newProject('dd if=/dev/null of=huge bs=1 seek=20000000000 2>/dev/null');
  const stop = new AbortController();
  const onProgress = (progress) => stop.abort(progress);
  await expect(copy(here('huge'), here('copy'), { signal: stop.signal, onProgress })).rejects.toThrow('cancelled');
  expect(stop.signal.reason).toMatchObject({ totalBytes: 2e10, files: 0 });
  await expect.poll(() => readdirSync(project)).toEqual(['huge']);
});
