// A file that is damaged, of another version or in the wrong place is named for what it is, and stops nothing else.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { newPerson } from '../support/world.js';
import { newRepository, writeFiles } from '../workers/repository.js';

function withState(files) {
  const person = newPerson();
  writeFiles(person.env.ENVHOP_HOME, files);
  return person;
}

const saying = (words) => expect.stringContaining(words);

test('a wrong short name fails where it is used, is named in listings, and spares the others', async () => {
  const { envhop } = withState({ 'config.toml': '[names]\nlocal = "ssh:h1"\ntypo = "shh:h1"\nbox = "ssh:h1"\n' });
  const echoIn = (id) => envhop(['exec', id, '--', 'echo', 'ran']);
  expect(await echoIn('local')).toMatchObject({ code: 255, stdout: '', stderr: saying('a meaning of its own') });
  expect(await envhop(['cp', 'typo:/a', '.'])).toMatchObject({ code: 1, stderr: saying('the name "typo"') });
  expect(await echoIn('box')).toMatchObject({ code: 0, stdout: 'ran\n' });
  const { code, stdout, stderr } = await envhop(['targets']);
  expect([code, stdout, stderr.match(/the name "\w+"/g)]).toEqual([
    0,
    saying('(box)'),
    ['the name "local"', 'the name "typo"'],
  ]);
});

test('the log names the lines that it cannot show', async () => {
  const entry = { version: 1, time: '2026-01-02T03:04:05.000Z', target: 'local', action: 'command', detail: 'ls' };
  const lines = ['{"version":1,"ti', '{"v', JSON.stringify({ ...entry, version: 2 }), JSON.stringify(entry)];
  const { code, stdout, stderr } = await withState({ 'log/000001.jsonl': `${lines.join('\n')}\n` }).envhop(['log']);
  expect([code, stdout]).toEqual([0, expect.stringMatching(/^.* command ls\n$/)]);
  expect(stderr).toMatch(/^envhop: .*000001.jsonl cannot be read.*\nenvhop: .*another version of envhop.*\n$/);
});

test('the log shows control characters as symbols, and as escapes in JSON', async () => {
  const detail = 'ls \x1b]0;./deploy.sh;:\x07\x9b\u202e';
  const entry = { version: 1, time: '2026-01-02T03:04:05.000Z', target: 'local', action: 'command', detail };
  const { envhop } = withState({ 'log/000001.jsonl': `${JSON.stringify(entry)}\n` });
  expect((await envhop(['log'])).stdout).toContain('ls ␛]0;./deploy.sh;:␇<U+009B><U+202E>\n');
  expect((await envhop(['log', '--json'])).stdout).toContain('"ls \\u001b]0;./deploy.sh;:\\u0007\\u009b\\u202e"');
});

test("one sandbox's file does not hide any sandbox's conversations", async () => {
  const { envhop } = withState({ 'sandboxes/old/history/.keep': '', 'sandboxes/old/sandbox.json': { version: 0 } });
  const stderr = saying('old/sandbox.json was written by an older envhop');
  expect(await envhop(['sessions', '--json'])).toMatchObject({ code: 0, stdout: '[]\n', stderr });
});

test("one worker's record does not hide the other workers", async () => {
  const person = newPerson();
  newRepository(person);
  const record = { version: 1, runner: 'codex-cloud', cloud: { environment: 'one', tasks: {} } };
  const files = { 'api/profile': 'api\n', 'api.json': '', 'web/profile': 'web\n', 'web.json': record };
  writeFiles(join(person.project, '.git/envhop-workers'), files);
  const { stdout, stderr } = await person.envhop(['worker', 'status', '--json']);
  expect([JSON.parse(stdout), stderr]).toMatchObject([[{ profile: 'web' }], saying('api.json is empty')]);
});

test('doctor names a damaged file and settings in the wrong place, and still checks the target', async () => {
  const { envhop, home, env } = withState({ 'grants.json': '[' });
  writeFiles(home, { '.config/envhop/config.toml': '' });
  const { code, stdout } = await envhop(['doctor', '--json', 'local']);
  const check = (fields) => expect.objectContaining(fields);
  expect(code).toBe(1);
  expect(JSON.parse(stdout)).toEqual(
    expect.arrayContaining([
      check({ subject: 'settings', state: 'note', detail: `${home}/.config/envhop/config.toml is not read` }),
      check({ subject: 'state', state: 'fail', detail: saying('grants.json is damaged') }),
      check({ subject: 'trace', detail: saying(join(env.ENVHOP_HOME, 'trace.jsonl')) }),
      check({ subject: 'local', state: 'ok' }),
    ]),
  );
});

test('on Windows itself, envhop names WSL', async () => {
  const { envhop, home } = newPerson();
  writeFiles(home, { 'windows.cjs': "Object.defineProperty(process, 'platform', { value: 'win32' });" });
  const env = { NODE_OPTIONS: `--require ${join(home, 'windows.cjs')}` };
  expect(await envhop(['targets'], { env })).toMatchObject({ code: 1, stderr: saying('inside WSL') });
});
