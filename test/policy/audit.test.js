import { appendFileSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { logFile, logFileNumbers, record, recordStart } from '../../src/policy/audit.ts';
import { newPerson } from '../support/world.js';

function newLog() {
  const person = newPerson();
  vi.stubEnv('ENVHOP_HOME', person.env.ENVHOP_HOME);
  onTestFinished(() => void vi.unstubAllEnvs());
  const read = async (...flags) =>
    (await person.envhop(['log', '--json', ...flags])).stdout.split('\n').filter(Boolean).map(JSON.parse);
  return { ...person, read, details: async (...flags) => (await read(...flags)).map(({ detail }) => detail) };
}

const command = (detail, more) => record({ thread: 'abc-123', target: 'ssh:h1', action: 'command', detail, ...more });

test('filters by target, thread and time, and shows hostile text as text', async () => {
  const log = newLog();
  expect(await log.read()).toEqual([]);
  vi.setSystemTime(Date.now() - 7_200_000);
  command('old');
  vi.useRealTimers();
  command('inner', { target: 'ssh:h1>docker:app' });
  command('other\x1b[2J\nforged', { thread: 'xyz-789' });
  expect(await log.details('--target', 'ssh:*+docker:*')).toEqual(['inner']);
  expect(await log.details('--thread', '123')).toEqual(['old', 'inner']);
  expect(await log.details('--since', '1h', '--thread', 'abc')).toEqual(['inner']);
  command('x'.repeat(2005), { thread: 'long' });
  expect(await log.details('--thread', 'long')).toEqual([`${'x'.repeat(2000)}… (5 more characters)`]);
  expect(await log.details('--since', '2999-01-01')).toEqual([]);
  expect((await log.envhop(['log', '--thread', 'xyz'])).stdout).toMatch(
    /^.* \[ssh:h1\] command other␛\[2J ↵ forged\n$/,
  );
  expect(await log.envhop(['log', '--since', 'lunch'])).toMatchObject({ code: 2, stdout: '' });
});

test('a call is shown once if it is quick, and also at its start if it is slow or never ends', async () => {
  const log = newLog();
  vi.setSystemTime(Date.now() - 60_000);
  onTestFinished(() => void vi.useRealTimers());
  const event = { thread: 'abc-123', target: 'ssh:h1', action: 'command' };
  const [slow, quick] = ['slow', 'quick', 'killed'].map((detail) => recordStart({ ...event, detail }));
  command('quick', { call: quick, result: 'exit 0' });
  vi.setSystemTime(Date.now() + 5000);
  command('slow', { call: slow, result: 'exit 1' });
  const entries = await log.read();
  expect(entries.map(({ detail, result }) => `${detail}: ${result}`)).toEqual([
    'slow: not ended yet',
    'killed: not ended yet',
    'quick: exit 0',
    'slow: exit 1',
  ]);
  expect(Object.keys(entries[0]).join(' ')).toBe('version time thread target action detail decision result');
});

test('a torn line costs only itself', async () => {
  const log = newLog();
  command('before');
  appendFileSync(logFile(1), '{"version":1,"time":"20');
  expect(await log.details()).toEqual(['before']);
  command('after');
  expect(await log.details()).toEqual(['before', 'after']);
});

test('is private and bounded, and is followed from one file into the next', async () => {
  const log = newLog();
  command('first');
  let followed = '';
  const { child } = log.start(['envhop', 'log', '--follow', '--thread', 'abc']);
  child.stdout.on('data', (chunk) => {
    followed += chunk;
  });
  await expect.poll(() => followed).toContain('first');
  const filler = 'x'.repeat(5000);
  for (let count = 0; count < 10_000; count++) command(filler, { thread: 'filler', result: filler });
  command('last');
  await expect.poll(() => followed).toMatch(/first\n.*last\n$/);

  const folder = join(log.env.ENVHOP_HOME, 'log');
  const files = readdirSync(folder).map((name) => statSync(join(folder, name)));
  expect(logFileNumbers()).toEqual([3, 4, 5, 6, 7, 8, 9, 10]);
  expect(Math.max(...files.map(({ size }) => size))).toBeLessThan((4 << 20) + 5000);
  expect([statSync(folder), ...files].map(({ mode }) => mode & 0o077)).toEqual(Array(9).fill(0));
});

test('many writers at once lose no line, and no grant', async () => {
  const log = newLog();
  const patternsOf = (writer) => Array.from({ length: 50 }, (_, index) => `ssh:w${writer}-${index}`);
  await Promise.all([1, 2, 3, 4, 5, 6].map((writer) => log.envhop(['allow', ...patternsOf(writer)])));
  expect(new Set((await log.read()).map(({ target }) => target)).size).toBe(300);
  expect(JSON.parse((await log.envhop(['grants', '--json'])).stdout)).toHaveLength(300);
});

test('grants are listed, a denial wins, and revoking what is not there changes nothing', async () => {
  const { envhop } = newLog();
  await envhop(['deny', 'ssh:prod*']);
  expect((await envhop(['allow', 'ssh:prod1'])).stdout).toContain('the denial of ssh:prod* wins');
  expect(await envhop(['revoke', 'ssh:prod1', 'ssh:typo'])).toMatchObject({ code: 1 });
  expect((await envhop(['grants'])).stdout).toBe('deny        ssh:prod*\nallow       ssh:prod1\n');
});
