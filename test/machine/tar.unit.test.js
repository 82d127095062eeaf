import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { folderContent, Tally } from '../../src/machine/sh/copy/content.ts';
import { Bytes, nextEntry } from '../../src/machine/tar/entries.ts';
import { encodeHeader } from '../../src/machine/tar/format.ts';

describe("a source's archive", () => {
  const entry = (name, type = '0', link = '') => ({ name, type, link, mode: 0o4755, size: 0 });
  const bytesOf = (...entries) =>
    new Bytes(
      (async function* () {
        yield* [...entries.flatMap(encodeHeader), Buffer.alloc(1024)];
      })(),
    );
  const passed = (bytes, keepsHoles = true) => buffer(folderContent(bytes, new Tally(), keepsHoles, async () => {}));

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
    const project = mkdtempSync(join(tmpdir(), 'tar-'));
    onTestFinished(() => rmSync(project, { recursive: true }));
    writeFileSync(join(project, '7'.padStart(200, '0')), '');
    const archive = execFileSync('tar', ['-cf', '-', '--format', 'pax', '.'], { cwd: project });
    const input = await passed(new Bytes(ReadableStream.from([archive])));
    expect(`${execFileSync('tar', ['-tf', '-'], { input })}`).toBe(`data\ndata/${'7'.padStart(200, '0')}\nwhole\n`);
  });

  test('passes on a file with many holes, as it is or filled', async () => {
    const sparse = {
      type: '0',
      size: 512 * 30,
      sparse: {
        fullSize: 1e6,
        extents: [...Array.from({ length: 30 }, (_, n) => ({ offset: n * 8192, size: 512 })), { offset: 1e6, size: 0 }],
      },
    };
    const content = randomBytes(sparse.size);
    const expected = Buffer.alloc(1e6);
    for (let n = 0; n < 30; n++) content.copy(expected, n * 8192, n * 512, (n + 1) * 512);
    const archive = Buffer.concat([
      ...[entry('./', '5'), { ...entry('f'), ...sparse }].flatMap(encodeHeader),
      content,
      Buffer.alloc(1024),
    ]);
    for (const keepsHoles of [true, false]) {
      const input = await passed(new Bytes(ReadableStream.from([archive])), keepsHoles);
      expect(input.length < 1e5).toBe(keepsHoles);
      expect(execFileSync('tar', ['-xOf', '-', 'data/f'], { input }).equals(expected)).toBe(true);
    }
  });

  test.for([
    [
      'overlap',
      [
        { offset: 0, size: 512 },
        { offset: 0, size: 512 },
      ],
    ],
    [
      'end inside a block',
      [
        { offset: 0, size: 24 },
        { offset: 1048, size: 1000 },
      ],
    ],
    ['hold less than its content', [{ offset: 1536, size: 512 }]],
  ])('is refused for extents that %s', async ([, extents]) => {
    const file = { ...entry('f'), size: 1024, sparse: { fullSize: 2048, extents } };
    await expect(nextEntry(bytesOf(file))).rejects.toThrow('damaged archive');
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
