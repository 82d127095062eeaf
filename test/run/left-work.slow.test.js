// What a run leaves in a lease comes home, however that lease ends.
import { beforeEach, test } from 'vitest';
import { nameOf, stateOf } from '../leases/support.js';
import { needs, newAlias, onHost } from '../support/hosts.js';
import { IMAGE, newProject } from './support.js';

beforeEach((context) => needs(context, 'docker'));

const idIn = (text) => /ssh:h1>docker:envhop-\w+/.exec(text)[0];

test("a lease keeps a detached run's artifacts, and rm brings them, under whichever name it was entered", async (context) => {
  const { expect } = context;
  const { person, here, run } = newProject(context);
  const id = idIn((await person.envhop(['new', 'ssh:h1', ...IMAGE])).stdout);
  const otherName = `ssh:${newAlias('h1')}>docker:${nameOf(id)}`;
  await run([otherName, '--detach', '--artifact', 'out'], 'mkdir out; echo 1 >out/x; touch /done').result;
  await expect.poll(() => onHost('h1', `docker exec ${nameOf(id)} ls /`)).toMatch(/^done$/m);
  await onHost('h1', `docker stop ${nameOf(id)}`);
  // The second would remove a lease that has nothing to pull.
  for (const _ of [1, 2]) await person.envhop(['leases']);

  const { code, stderr } = await person.envhop(['rm', id]);
  expect([code, here.read()['out/x'], await stateOf(id)], stderr).toEqual([0, '1\n', '']);
  expect((await person.envhop(['run', '--attach'])).stderr).toContain('No run of');
});

test("by its container's id, an agent's image gets no pass_env, and rm pulls what was pushed", async (context) => {
  const { expect } = context;
  const { person, here, run, configure } = newProject(context);
  configure('[targets."ssh:h1>docker:*"]\npass_env = ["TOKEN"]\n');
  await person.envhop(['allow', '--create', 'ssh:h1']);
  const made = await person.envhop(['new', 'ssh:h1', ...IMAGE.slice(0, 4)], { env: { ENVHOP_AGENT: '/no/launcher' } });
  const id = idIn(made.stdout);
  context.onTestFinished(() => onHost('h1', `docker rm --force ${nameOf(id)} 2>&1 || :`));
  const container = await onHost('h1', `docker ps --quiet --filter name=${nameOf(id)}`);
  const ran = await run([`ssh:h1>docker:${container}`], 'echo "[$TOKEN] $PWD"', { env: { TOKEN: 'hunter2' } }).result;
  const [token, copy] = ran.stdout.trim().split(' ');
  expect(token).toBe('[]');

  await onHost('h1', `docker exec ${container} sh -c 'echo late >${copy}/result'`);
  await person.envhop(['rm', id]);
  expect([here.read().result, await stateOf(id)]).toEqual(['late\n', '']);
  expect((await person.envhop(['pull'])).stderr).toContain('has no copy yet');
});

test('a run does not end its lease with what else was pushed there', async (context) => {
  const { expect } = context;
  const { person, run } = newProject(context);
  const id = idIn((await run(['ssh:h1', ...IMAGE, '--detach'], 'true').result).stderr);
  await person.envhop(['push', `${id}:/second`]);
  const { code, stderr } = await person.envhop(['run', '--attach']);
  expect([code, stderr, await stateOf(id)]).toEqual([0, expect.stringContaining('holds other work too'), 'running']);
});
