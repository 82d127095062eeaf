import { closeSync, openSync, readdirSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readSmallFile } from '../../src/machine/text-files.ts';
import { editFile } from '../../src/tools/edit.ts';
import { viewImage } from '../../src/tools/image.ts';
import { applyPatch } from '../../src/tools/patch/apply.ts';
import { readFile } from '../../src/tools/read.ts';
import { search } from '../../src/tools/search.ts';
import { writeFile } from '../../src/tools/write.ts';
import { describeShells } from '../support/shells.js';
import { newToolFolder } from './project.js';

function newReader(shell, files) {
  const context = newToolFolder(shell, files);
  const read = async (path, more) => (await readFile.run({ path, ...more }, context)).replace(`${context.cwd}/`, '');
  return { ...context, read };
}

describeShells((shell) => {
  test('long lines are cut with a mark, and what lies behind them is on the same page', async () => {
    const plot = `"image/png": "${'A'.repeat(40_000)}"`;
    const { read } = newReader(shell, {
      notebook: `${`code\n${plot}\n`.repeat(6)}end`,
      wide: `${'é'.repeat(3000)}\r\n`,
    });
    const shown = `code\n${plot.slice(0, 2000)}[… 38015 more bytes]\n`;
    expect(await read('notebook')).toBe(
      `notebook, lines 1-13\n${shown.repeat(6)}end\n[Lines 2, 4, 6, 8, 10, 12 are cut short. With limit=1, more of a line is shown.]`,
    );
    expect(await read('notebook', { offset: 2, limit: 1 })).toMatch(/A\[… 4015 more bytes\]\n.*\n.*offset=3\.\]$/);
    expect(await read('wide')).toContain(`\n${'é'.repeat(2000)}[… 2000 more bytes]\r\n[Line 1 is cut short`);
    expect(await read('wide', { limit: 1 })).toBe(`wide, lines 1-1\n${'é'.repeat(3000)}\r\n`);
  });

  test('UTF-16 is read by its own lines, and other encodings are named', async () => {
    const text = Buffer.from('\ufeff上 one\r\ntwo 😀\r\n中', 'utf16le');
    const { read } = newReader(shell, {
      le: text,
      be: Buffer.from(text).swap16(),
      unmarked: Buffer.from('one\ntwo\n', 'utf16le'),
      utf32: Buffer.from('fffe000061000000', 'hex'),
      latin: Buffer.from('caf\xe9\n', 'latin1'),
    });
    expect(await read('le')).toBe(
      'le, lines 1-3\n上 one\r\ntwo 😀\r\n中\n[It is UTF-16LE. edit_file keeps that, and write_file writes UTF-8.]',
    );
    expect(await read('be', { offset: 3 })).toContain('lines 3-3\n中\n[It is UTF-16BE.');
    expect(await read('unmarked', { offset: 2 })).toContain('lines 2-2\ntwo\n[It is UTF-16LE.');
    await expect(read('utf32')).rejects.toThrow('is encoded as UTF-32LE');
    expect(await read('latin')).toContain('caf\ufffd\n[It is not UTF-8, but probably Latin-1');
  });

  test('a small file is read in one piece, and anything else is not', async () => {
    const { machine, cwd } = newToolFolder(shell, { four: '1234', five: '12345' });
    const all = await Promise.all(
      ['four', 'five', 'gone', '.'].map((name) => readSmallFile(machine, `${cwd}/${name}`, 4)),
    );
    expect(all.map((bytes) => bytes?.toString())).toEqual(['1234', undefined, undefined, undefined]);
  });
});

describeShells(
  (shell) => {
    test('the pages of a file add up to the file', async () => {
      const text = Array.from({ length: 300 }, (_, index) => `${'é'.repeat((index * 37) % 1999)}\n`).join('');
      const { read } = newReader(shell, { f: text });
      let [offset, seen] = [1, ''];
      while (offset) {
        const [, page, next] = /^.*?\n(.*?)(?:\[More follows. Continue with offset=(\d+)\.\])?$/s.exec(
          await read('f', { offset }),
        );
        [offset, seen] = [Number(next), seen + page];
      }
      expect(seen).toBe(text);
      expect(await read('f', { offset: 301 })).toBe('f has no line 301.');
    });

    test('a page that ends where read_file stops counting says so', async () => {
      const { cwd, read } = newReader(shell, { huge: 'text\n' });
      const file = openSync(join(cwd, 'huge'), 'r+');
      writeSync(file, '\nthree\nfour\nfive goes on\nsix\n', 2 ** 28 - 16);
      closeSync(file);
      const limit = 'read_file reaches only the first 256 MB, and the file goes on. Use a command for the rest.';
      expect(await read('huge', { offset: 3 })).toBe(`huge, lines 3-4\nthree\nfour\n[${limit}]`);
      await expect(read('huge', { offset: 6 })).rejects.toThrow(limit);
    });

    test('no tool takes TARGET:PATH for a path here', async () => {
      const context = newToolFolder(shell, {});
      for (const path of ['ssh:h2:/tmp/x', 'ssh:h1>docker:app:x', 'local:x', 'dev@box:~/x']) {
        const patch = `*** Begin Patch\n*** Add File: ${path}\n+x\n*** End Patch`;
        const input = { path, patch, content: 'x', old_string: 'a', new_string: 'b' };
        for (const tool of [readFile, writeFile, editFile, applyPatch, search, viewImage])
          await expect(tool.run(tool.input.parse(input), context)).rejects.toThrow('environment_id');
      }
      for (const path of ['./ssh:h2', 'log-12:30']) await writeFile.run({ path, content: 'x' }, context);
      expect(readdirSync(context.cwd)).toEqual(['log-12:30', 'ssh:h2']);
    });
  },
  { only: ['dash'] },
);
