import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { newMcp } from '../support/mcp.js';
import { newPerson } from '../support/world.js';

test('`envhop switch` never moves the thread of another folder in place of the one that is meant', async () => {
  const person = newPerson();
  const other = join(person.home, 'other');
  mkdirSync(other);
  const [a, b] = await Promise.all([newMcp({ person }), newMcp({ person: { ...person, project: other } })]);
  const moveIn = (cwd, ...flags) => person.envhop(['switch', ...flags, 'ssh:h1'], { cwd });
  const refusal = (words) => ({ code: 1, stderr: expect.stringContaining(words) });
  await b.ok('env_status', {}, { thread: 'thread-b' });
  expect(await moveIn(person.project)).toMatchObject(refusal('has no conversation yet'));

  await a.ok('env_status');
  process.kill(a.pid, 'SIGSTOP');
  onTestFinished(() => void process.kill(a.pid, 'SIGCONT'));
  const whileStopped = [moveIn(person.project), moveIn(person.home), moveIn(person.home, '--thread', 'thread')];
  const moveB = (cwd, ...flags) => person.envhop(['switch', ...flags, '--cwd', '/usr', 'local'], { cwd });
  const certain = [moveB(other), moveB(person.project, '--thread', 'thread-b')];
  expect(await Promise.all(whileStopped)).toMatchObject(Array(3).fill(refusal(`${a.pid} does not answer`)));
  expect(await Promise.all(certain)).toMatchObject([{ code: 0 }, { code: 0 }]);
  expect(await b.ok('env_status', {}, { thread: 'thread-b' })).toMatch(/^\[local\] Folder \/usr,/);
});
