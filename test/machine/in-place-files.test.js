import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { openAccount } from '../../src/machine/account.ts';
import { InPlaceFiles } from '../../src/machine/in-place-files.ts';
import { parseListing } from '../../src/machine/sh/in-place/records.ts';
import { describeShells } from '../support/shells.js';

const ODD = `-a 'b' "c" $(d) \\ é\n`;

async function all(entries) {
  const found = [];
  for await (const entry of entries) found.push(entry);
  return found;
}

describeShells((shell) => {
  async function inNewFolder() {
    const folder = shell.newFolder();
    return { folder, files: new InPlaceFiles({ ...(await openAccount(shell.machine)), folder, umask: 0o027 }) };
  }

  test('writes, reads and truncations at any offsets do to a file what they do to a buffer', async () => {
    const { folder, files } = await inNewFolder();
    const amount = fc.oneof(fc.nat(300), fc.nat(400_000));
    const step = fc.record({
      kind: fc.constantFrom('write', 'write', 'read', 'truncate'),
      offset: fc.option(amount),
      length: amount,
      fill: fc.uint8Array({ minLength: 1, maxLength: 300, size: 'max' }),
    });
    const check = async (steps) => {
      const file = await files.open(ODD, ['read', 'write', 'create', 'truncate']);
      let [model, next] = [Buffer.alloc(0), 0];
      for (const { kind, offset: given, length, fill } of steps) {
        const offset = given ?? next;
        next = offset + length;
        if (kind === 'read') {
          expect((await file.read(offset, length)).equals(model.subarray(offset, next))).toBe(true);
        } else if (kind === 'truncate') {
          await file.change({ size: length });
          model = Buffer.concat([model, Buffer.alloc(length)], length);
        } else if (length > 0) {
          await file.write(offset, Buffer.alloc(length, fill));
          model = Buffer.concat([model, Buffer.alloc(next)], Math.max(model.length, next)).fill(fill, offset, next);
        }
      }
      await file.close();
      expect(readFileSync(join(folder, ODD)).equals(model)).toBe(true);
    };
    await fc.assert(fc.asyncProperty(fc.array(step, { minLength: 6, maxLength: 10 }), check), { seed: 16, numRuns: 5 });
  });

  test('names, modes, times and links are as the system has them', async () => {
    const { folder, files } = await inNewFolder();
    await files.makeFolder('folder');
    const file = await files.open('first', ['write', 'create', 'exclusive'], 0o555);
    await file.write(0, Buffer.from('one '));
    await files.rename('first', `folder/${ODD}`);
    await file.write(4, Buffer.from('two'));
    await file.change({ atime: 1e9, mtime: 1.2e9 });
    await file.close();
    await files.makeLink('link', 'folder');
    const written = { name: ODD, mode: 0o100550, size: 7, atime: 1e9, mtime: 1.2e9, uid: process.getuid() };
    expect(await all(files.list('link'))).toMatchObject([written]);
    expect(statSync(join(folder, 'folder')).mode & 0o777).toBe(0o750);
    expect((await files.stat('link', { followLink: false })).mode >> 12).toBe(0o12);
    expect((await files.stat('link', { followLink: true })).mode >> 12).toBe(0o4);
    expect(await files.readLink('link')).toBe('folder');
    const paths = ['.', '', 'link/', 'link/..', 'link/new'];
    const real = [folder, folder, `${folder}/folder`, folder, `${folder}/folder/new`];
    expect(await Promise.all(paths.map((path) => files.realPath(path)))).toEqual(real);
  });

  test('what cannot be done has the code of its cause, and changes nothing', async () => {
    const { folder, files } = await inNewFolder();
    mkdirSync(join(folder, 'folder'));
    writeFileSync(join(folder, 'folder/file'), 'kept');
    symlinkSync('nowhere', join(folder, 'dangling'));
    execFileSync('mkfifo', [join(folder, 'pipe')]);
    const codeOf = (attempt) => attempt.then(String, ({ code }) => code);
    const attempts = [
      ['not-found', files.open('missing', ['read'])],
      ['not-found', files.open('missing/file', ['write', 'create'])],
      ['not-found', files.stat('dangling', { followLink: true })],
      ['not-found', files.change('missing', { size: 3 })],
      ['not-found', all(files.list('missing'))],
      ['wrong-kind', all(files.list('folder/file'))],
      ['conflict', files.open('folder/file', ['write', 'create', 'exclusive', 'truncate'])],
      ['conflict', files.rename('dangling', 'folder')],
      ['conflict', files.removeFolder('folder')],
      ['failed', files.open('pipe', ['read'])],
    ];
    expect(await Promise.all(attempts.map(([, attempt]) => codeOf(attempt)))).toEqual(attempts.map(([code]) => code));
    expect((await all(files.list('.'))).map(({ name }) => name).sort()).toEqual(['dangling', 'folder', 'pipe']);
    expect(readFileSync(join(folder, 'folder/file'), 'utf8')).toBe('kept');
  });
});

describeShells(
  (shell) =>
    test('a listing too long for the link comes whole', async () => {
      const folder = shell.newFolder();
      const names = Array.from({ length: 2500 }, (_, index) => `${index}`.padStart(240, 'n'));
      for (const name of names) writeFileSync(join(folder, name), '');
      const listed = await all(new InPlaceFiles(await openAccount(shell.machine)).list(folder));
      expect(listed.map(({ name }) => name).sort()).toEqual(names.sort());
    }),
  { only: ['busybox'] },
);

test('a listing is read in pieces of any size, and holds no name that leads out of its folder', async () => {
  const record = (name) => Buffer.from(`81a4 1 0 0 5 1 2 ./${name}//\n`);
  const name = fc.string({ unit: 'binary', minLength: 1 }).filter((it) => !/[/\0]|^\.\.?$/.test(it));
  const check = async (names, cut) => {
    const bytes = Buffer.concat(names.map(record));
    const entries = await all(parseListing([bytes.subarray(0, cut), bytes.subarray(cut)], '/'));
    expect(entries.map((entry) => entry.name)).toEqual(names);
  };
  await fc.assert(fc.asyncProperty(fc.array(name), fc.nat(200), check), { seed: 16 });
  for (const wrong of ['..', '../up', 'a/b'])
    await expect(all(parseListing([record(wrong)], '/'))).rejects.toMatchObject({ code: 'bad-reply' });
});
