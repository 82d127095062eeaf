// Leases that outlast their run, on the lab's Docker.
import { test } from 'vitest';
import { inContainer, needs, onHost } from '../support/hosts.js';
import { IMAGE, nameIn, newProject, stateOf } from './support.js';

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

test.concurrent('a lease that stops under the command is named, and the results so far come home', async (context) => {
  needs(context, 'docker');
  const { here, run } = newProject(context);
  const script = 'mkdir out; echo 1 >out/x; echo ready; sleep 600';
  const { result, says } = run(['ssh:h1', ...IMAGE, '--artifact', 'out'], script);
  const name = nameIn(await says(/Sent.*ready/s));
  await onHost('h1', `docker stop ${name}`);
  const { code, stdout, stderr } = await result;
  context.expect([code, stdout, here.read()['out/x']], stderr).toEqual([255, 'ready\n', '1\n']);
  context.expect([stderr, await stateOf(name)]).toEqual([context.expect.stringContaining('has stopped'), '']);
});
