import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import fc from 'fast-check';
import { afterAll, describe, expect, test, vi } from 'vitest';
import { lab, newUser } from '../../lab/lab.js';
import { parseTarget } from '../../src/hops/target.ts';
import { Machines } from '../../src/machine/machines.ts';
import { folderContent } from '../../src/tools/copy/content.ts';
import { copy } from '../../src/tools/copy/copy.ts';
import { Bytes, nextEntry } from '../../src/tools/copy/tar-entries.ts';
import { encodeHeader } from '../../src/tools/copy/tar-format.ts';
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

const AWKWARD = `mkdir -p tree/empty tree/locked "tree/$(printf %0120d 1)/$(printf %0120d 2)"; cd tree
for name in -rf 'a b' "it's" '$(id)' 日本 "$(printf 'two\\nlines')" "$(printf 'caf\\351')" .hidden locked/in 0*/0*; do
  [ -d "./$name" ] && name=$name/deep; printf '%s' "$name" >"./$name"
done
: >nothing; head -c 300000 /dev/urandom >big; ln big same; ln -s /etc/passwd out; ln -s 0*/0* long
chmod 751 big; chmod 600 .hidden; chmod 555 locked; chmod 1777 empty`;

test('a folder keeps its names, bytes, modes and links through a host and a container', async (context) => {
  needs(context, 'root');
  const { project, here, sh } = newProject(`${AWKWARD}; mkfifo pipe`);
  const [onH1, inBox] = [await newFolder('h1'), `/tmp/${unique('tree')}`];
  const first = await copy(here('tree'), at('ssh:h1', onH1));
  expect(first).toMatchObject({ path: `${onH1}/tree`, files: 15, skipped: ['./pipe'] });
  await copy(at('ssh:h1', `${onH1}/tree`), at(IN_BOX.h2, inBox));
  await copy(at(IN_BOX.h2, inBox), here('back'));

  sh('rm tree/pipe; diff -r --no-dereference tree back');
  const described = (folder) => sh(`cd ${folder}; find . -printf '%p %M %n %l\\n' | sort`);
  expect(described('back')).toBe(described('tree'));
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

test('an empty file, and one that claims to be, arrive as they are', async (context) => {
  needs(context, 'root');
  const { here, sh } = newProject(': >empty');
  expect(await copy(here('empty'), here('copy'))).toMatchObject({ bytes: 0, files: 1 });
  await copy(at('ssh:h2', '/proc/sys/kernel/hostname'), here('name'));
  expect(sh('cat copy name')).toBe('h2\n');
});

test('a folder merges into one that exists, and never through a link there', async () => {
  const { here, sh } = newProject(`mkdir -p src/sub dest/src/sub outside; echo safe >outside/f
    echo new >src/f; echo new >src/sub/g; echo kept >dest/src/sub/h; ln -s ../../outside/f dest/src/f`);
  await copy(here('src'), here('dest'));
  expect(sh('cat outside/f dest/src/f dest/src/sub/*')).toBe('safe\nnew\nnew\nkept\n');

  sh('rm -r dest/src/sub; ln -s ../../outside dest/src/sub; ln -s ../outside/f dest/f');
  await expect(copy(here('src/.'), here('dest/src'))).rejects.toThrow('sub is a symbolic link');
  await copy(here('src/f'), here('dest'));
  expect(sh('ls -A outside dest/src; cat outside/f')).toBe('dest/src:\nf\nsub\n\noutside:\nf\nsafe\n');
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

test('a folder with a file that cannot be read is not copied at all', async (context) => {
  needs(context, 'root');
  const folder = await newFolder('h1');
  await onHost('h1', `cd ${folder}; touch open shut; chmod 0 shut`);
  const { project, here } = newProject();
  await expect(copy(at('ssh:h1', folder), here('copy'))).rejects.toThrow(/shut.*Permission denied/);
  expect(readdirSync(project)).toEqual([]);
});

test('progress is reported, and a cancelled copy leaves nothing', async () => {
  const { project, here } = newProject('dd if=/dev/zero of=huge bs=1 count=0 seek=20000000000 2>/dev/null');
  const stop = new AbortController();
  const onProgress = (progress) => stop.abort(progress);
  await expect(copy(here('huge'), here('copy'), { signal: stop.signal, onProgress })).rejects.toThrow('cancelled');
  expect(stop.signal.reason).toMatchObject({ totalBytes: 2e10, files: 0 });
  await expect.poll(() => readdirSync(project)).toEqual(['huge']);
});

describe("a source's archive", () => {
  const entry = (name, type = '0', link = '') => ({ name, type, link, mode: 0o4755, size: 0 });
  const bytesOf = (...entries) =>
    new Bytes(
      (async function* () {
        yield* [...entries.flatMap(encodeHeader), Buffer.alloc(1024)];
      })(),
    );
  const passed = (bytes) => buffer(folderContent(bytes, { bytes: 0, files: 0, skipped: [] }, async () => {}));

  test.for([
    ['a parent folder', entry('../x')],
    ['an absolute name', entry('/x')],
    ['a path through a link', entry('a', '2', '/tmp'), entry('a/x')],
    ['a link that replaces a folder', entry('a', '5'), entry('a', '2', '/tmp')],
    ['the same in another letter case', entry('A', '2', '/tmp'), entry('a', '5')],
    ['a hard link to a file outside', entry('a', '1', '/etc/passwd')],
    ['a path through a second name of a link', entry('a', '2', '/tmp'), entry('b', '1', 'a'), entry('b/x')],
  ])('is refused for %s', async ([, ...entries]) => {
    await expect(passed(bytesOf(entry('./', '5'), ...entries))).rejects.toThrow('could lead outside the destination');
  });

  test('loses its set-user-id bits', async () => {
    const input = await passed(bytesOf(entry('./', '5'), entry('x')));
    expect(`${execFileSync('tar', ['-tvf', '-'], { input })}`).toMatch(/^-rwxr-xr-x .* data\/x$/m);
  });

  test('may be in the POSIX form, with long names', async () => {
    const { project } = newProject('touch "$(printf %0200d 7)"');
    const archive = execFileSync('tar', ['-cf', '-', '--format', 'pax', '.'], { cwd: project });
    const input = await passed(new Bytes(ReadableStream.from([archive])));
    expect(`${execFileSync('tar', ['-tf', '-'], { input })}`).toBe(`data\ndata/${'7'.padStart(200, '0')}\nwhole\n`);
  });

  test('is read back as it was written, whatever its names and sizes', async () => {
    const name = fc.string({ unit: fc.integer({ min: 1, max: 255 }).map(String.fromCharCode), size: 'large' });
    const headers = fc.record({
      name,
      link: name,
      size: fc.maxSafeNat().map((n) => n % 2 ** 40),
      mode: fc.nat(0o7777),
    });
    const roundTrip = async (header) => {
      expect(await nextEntry(bytesOf({ ...header, type: '0' }))).toEqual({ ...header, type: '0' });
    };
    await fc.assert(fc.asyncProperty(headers, roundTrip), { seed: 1, numRuns: 200 });
  });
});
