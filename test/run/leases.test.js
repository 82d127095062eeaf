// `envhop run --image`, on the lab's Docker.
import { test } from 'vitest';
import { inContainer, needs, onHost } from '../support/hosts.js';
import { IMAGE, newProject } from './support.js';

const nameIn = (text) => /docker:(envhop-\w+)/.exec(text)[1];
const stateOf = (name) => onHost('h1', `docker ps --all --filter name=${name} --format '{{.State}}'`);

test.concurrent('Ctrl-C ends the command, its results come home, and nothing is left', async (context) => {
  needs(context, 'docker');
  const { person, here, run } = newProject(context);
  const script = 'echo b >>src/a; mkdir out; cat >out/x; echo ready; exec sleep 600';
  const { child, result, says } = run(['ssh:h1', ...IMAGE, '--artifact', 'out/*'], script, { input: 'typed' });
  await says(/ready/);
  child.kill('SIGINT');
  const { code, stderr } = await result;
  context.expect([code, here.read()]).toEqual([130, { '.gitignore': 'out/\n', 'src/a': 'a\nb\n', 'out/x': 'typed' }]);
  context.expect(await stateOf(nameIn(stderr))).toBe('');
  const left = await person.shell(
    'find "$ENVHOP_HOME" -type f | xargs grep -l docker:envhop- | grep -v -e /pulls/ -e /log/',
  );
  context.expect(left.stdout).toBe('');
});

test.concurrent('a lease whose artifact cannot come home is kept, until --attach has brought it', async (context) => {
  needs(context, 'docker');
  const { expect } = context;
  const { person, here, run } = newProject(context, { '.gitignore': 'out\n', out: 'a file in the way' });
  const { code, stderr } = await run(['ssh:h1', ...IMAGE, '--artifact', 'out'], 'mkdir out; echo 1 >out/x').result;
  expect([code, stderr]).toEqual([1, expect.stringMatching(/Not home: out\/x.*lease is kept.*--attach/s)]);
  expect(await stateOf(nameIn(stderr))).toBe('running');
  here.write({ out: null });
  expect(await person.envhop(['run', '--attach'])).toMatchObject({ code: 0, stdout: '' });
  expect([here.read()['out/x'], await stateOf(nameIn(stderr))]).toEqual(['1\n', '']);
});

test.concurrent('a detached run comes home from a lease that has stopped since', async (context) => {
  needs(context, 'docker');
  const { expect } = context;
  const { person, here, run } = newProject(context);
  const flags = ['ssh:h1', ...IMAGE, '--detach', '--artifact', 'out'];
  const { stdout, stderr } = await run(flags, 'mkdir out; echo 1 >out/x; echo trained').result;
  const name = nameIn(stderr);
  await expect.poll(() => inContainer('h1', name, `ls /tmp/envhop-jobs1-*/${stdout.trim()}`)).toContain('closed');
  await onHost('h1', `docker stop ${name}`);
  // This would remove a lease that has nothing to pull.
  await person.envhop(['leases']);
  const late = await person.envhop(['run', '--attach']);
  expect([late.code, late.stdout, here.read()['out/x']], late.stderr).toEqual([0, 'trained\n', '1\n']);
  expect([await stateOf(name), (await person.envhop(['jobs'])).code]).toEqual(['', 0]);
});

test.concurrent("an agent's shell needs a grant to create, sets no flags, and its image gets no pass_env", async (context) => {
  needs(context, 'docker');
  const { expect } = context;
  const { person, run, configure } = newProject(context);
  configure('[targets."ssh:h1>docker:*"]\npass_env = ["TOKEN"]\n');
  const env = { ENVHOP_AGENT: '/no/launcher', TOKEN: 'hunter2' };
  const fromAgent = (...more) => run(['ssh:h1', ...IMAGE.slice(0, 4), ...more], 'echo "[$TOKEN]"', { env }).result;
  await person.envhop(['allow', 'ssh:h1']);
  expect(await fromAgent()).toMatchObject({ code: 255, stdout: '', stderr: expect.stringContaining('--create') });
  await person.envhop(['allow', '--create', 'ssh:h1']);
  expect(await fromAgent('--mount', '/tmp:/host')).toMatchObject({
    code: 255,
    stderr: expect.stringContaining('mounts'),
  });
  expect(await fromAgent()).toMatchObject({ code: 0, stdout: '[]\n' });
});
