import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { newFolder } from '../support/hosts.js';
import { newMcp } from '../support/mcp.js';
import { newPerson } from '../support/world.js';

const fileOf = ({ env }) => join(env.ENVHOP_HOME, 'trace.jsonl');

test('ENVHOP_DEBUG traces clients, requests and dropped errors to a private file, and no content', async () => {
  const [person, folder] = [newPerson(), await newFolder('h1')];
  person.env.ENVHOP_DEBUG = '1';
  const mcp = await newMcp({ person, flags: ['--target', 'ssh:h1', '--target-cwd', folder] });
  await mcp.ok('write_file', { path: 'a', content: 'top-secret\n' });
  await mcp.ok('write_file', { path: 'large', content: 'top-secret\n'.repeat(40_000) });
  await mcp.fails('apply_patch', {
    patch: '*** Begin Patch\n*** Update File: a\n@@\n-top-secret 2\n+b\n*** End Patch',
  });
  expect(await mcp.output('cat a; : top-secret')).toBe('top-secret');
  await person.envhop(['exec', 'docker:missing', '--', 'true']);
  // It reads the ssh config, whose Include names a file that is not there.
  await person.shell('echo "Include missing" >>~/.ssh/config; envhop targets');

  const text = readFileSync(fileOf(person), 'utf8');
  const events = text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(events).toContainEqual(
    expect.objectContaining({ version: 1, event: 'client', hop: 'ssh:h1', answered: true }),
  );
  expect(events).toContainEqual(expect.objectContaining({ event: 'client', hop: 'docker:missing', answered: false }));
  expect(events).toContainEqual(
    expect.objectContaining({
      event: 'request',
      target: 'ssh:h1',
      script: 'link/scripts/facts.sh',
      ms: expect.any(Number),
    }),
  );
  expect(events).toContainEqual(
    expect.objectContaining({ event: 'dropped', task: 'reading an ssh config', code: 'ENOENT' }),
  );
  expect(text).not.toContain('top-secret');
  expect(statSync(fileOf(person)).mode & 0o777).toBe(0o600);
});

test('nothing is traced without it', async () => {
  const person = newPerson();
  expect((await person.envhop(['exec', 'local', '--', 'true'])).code).toBe(0);
  expect(existsSync(fileOf(person))).toBe(false);
});
