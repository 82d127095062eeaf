// `envhop run --image`, on the lab's Docker.
import { test } from 'vitest';
import { needs } from '../support/hosts.js';
import { IMAGE, nameIn, newProject, stateOf } from './support.js';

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
