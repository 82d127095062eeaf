import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import * as z from 'zod';
import { parseJsonLines } from '../../src/config/json-lines.ts';
import { readSettings } from '../../src/config/settings.ts';
import { StateFile } from '../../src/config/state-file.ts';
import { resolveTarget } from '../../src/hops/names.ts';

function newStateFile(name = 'state.json') {
  const folder = mkdtempSync(join(tmpdir(), 'state-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return new StateFile(join(folder, name), 2, z.object({ items: z.array(z.string()) }));
}

const unreadable = (words) =>
  expect.objectContaining({ code: 'unreadable-state', message: expect.stringContaining(words) });

test.for([
  ['', 'is empty'],
  ['\0\0\0', 'is damaged: it is not JSON'],
  ['{"version":2,"ite', 'is damaged: it is not JSON'],
  ['null', 'is damaged: it has no version number'],
  ['{"version":"2"}', 'is damaged: it has no version number'],
  ['{"version":2,"items":["a",1]}', 'is damaged: items.1 is missing or wrong'],
  ['{"version":1}', 'was written by an older envhop. It has version 1'],
  ['{"version":3}', 'was written by a newer envhop. It has version 3'],
])('a state file that holds %j %s', ([text, words]) => {
  const file = newStateFile();
  writeFileSync(file.path, text);
  expect(() => file.read()).toThrow(unreadable(`${file.path} ${words}`));
});

test('a folder in the place of a state file is named', () => {
  const file = newStateFile();
  mkdirSync(file.path);
  expect(() => file.read()).toThrow(unreadable('it is a folder, where a file belongs'));
});

test('a file in the place of its folder is named', async () => {
  const file = newStateFile('threads/state.json');
  writeFileSync(join(file.path, '..'), '');
  await expect(file.write({ items: [] })).rejects.toThrow('a file is in the place of one of its folders');
});

test.for([
  ['version = "1"', 'version must be 1, without quotes'],
  ['version = 0', 'version must be 1'],
  ['version = 2', 'is for a newer envhop'],
  ['[runtimes]\nconnect_timeout = 5', 'connect_timeout is a setting. Move it above [runtimes]'],
  ['[names]\nkeep_connection = "10m"', 'keep_connection is a setting. Move it above [names]'],
  ['version = 1\rconnect_timeout = 5\r', 'line 1: its lines end in CR alone'],
  ['\nversion\u00a0= 1', 'line 2: it holds a no-break space'],
  ['keep_connection = “10m”', 'line 1: it holds a curly quote'],
])('settings that read %j are refused with the cause, and local stays usable', ([text, cause]) => {
  const { path } = newStateFile('config.toml');
  writeFileSync(path, text);
  vi.stubEnv('ENVHOP_HOME', join(path, '..'));
  onTestFinished(() => vi.unstubAllEnvs());
  expect(readSettings).toThrow(cause);
  expect(resolveTarget('local').id).toBe('local');
});

test('a line that cannot be read costs only itself, and is named for what it is', () => {
  const skipped = [];
  const schema = z.object({ version: z.literal(1), name: z.string() });
  const text = '{"version":1,"na\n{"version":2}\r\n\r\nnull\n{"version":1}\n{"version":1,"name":"a"}\n';
  expect(parseJsonLines(text, schema, (reason) => skipped.push(reason))).toEqual([{ version: 1, name: 'a' }]);
  expect(skipped).toEqual(['damaged', 'other version', 'damaged', 'damaged']);
});
