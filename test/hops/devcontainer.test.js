import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { quote } from '../../src/base/quote.ts';
import { parseTarget } from '../../src/hops/target.ts';
import { checkHop, listed, refusal } from '../support/hop-checks.js';
import { inRootLab, onHost, WHERE } from '../support/hosts.js';
import { newPerson } from '../support/world.js';

const HOST = 'ssh:admin@h2';
const id = `${HOST}>devcontainer:/home/admin/c%2B%2B%20app`;

const CONFIG = JSON.stringify({
  image: 'busybox',
  runArgs: ['--network=none'],
  remoteUser: '1234',
  updateRemoteUserUID: false,
  remoteEnv: { LAB_HOST: 'devbox' },
});

// The config is in a subfolder, where only a flag finds it.
inRootLab(() =>
  onHost(
    'admin@h2',
    `mkdir -p 'c++ app/.devcontainer/one' plain && ln -s 'c++ app' linked && cd 'c++ app'
    echo '${CONFIG}' >.devcontainer/one/devcontainer.json
    ~/bin/devcontainer up --workspace-folder . --config .devcontainer/one/devcontainer.json`,
  ),
);

checkHop(() => ({ id, name: 'devbox' }));

test('it is listed, and entered as its user, in its folder, with its variables, by a symbolic link too', async () => {
  const person = newPerson();
  expect(Object.keys(await listed(person, HOST))).toContain(id);
  // The image has no /etc/os-release, on which the CLI remarks.
  const result = await person.envhop([
    'exec',
    `${HOST}>devcontainer:~/linked`,
    '--',
    'sh',
    '-c',
    `id -u; pwd; ${WHERE}`,
  ]);
  expect(result).toMatchObject({ code: 0, stdout: '1234\n/workspaces/c++ app\nat:devbox\n', stderr: '' });
});

test.for([
  [`${HOST}>devcontainer:missing`, 'no such folder'],
  [`${HOST}>devcontainer:plain`, 'the folder has no dev container'],
  ['ssh:guest@h2>devcontainer:/tmp', 'no permission to use Docker'],
  ['ssh:h2>devcontainer:/home/admin/linked', 'npm install --global @devcontainers/cli'],
])('%s is refused: %s', async ([target, cause]) => {
  expect(await refusal(newPerson(), target)).toContain(cause);
});

async function upInProject(person) {
  mkdirSync(join(person.project, '.devcontainer'));
  writeFileSync(join(person.project, '.devcontainer/devcontainer.json'), CONFIG);
  return JSON.parse((await person.shell('devcontainer up --workspace-folder .')).stdout);
}

test('the end of the output arrives when the pipe behind the CLI is full', async () => {
  const person = newPerson();
  await upInProject(person);
  // A little more than a pipe holds, and a reader that starts only once the command is over.
  const argv = parseTarget('devcontainer:.').hops[0].wrap(['sh', '-c', 'head -c 70000 /dev/zero; touch /tmp/over']);
  const over = 'devcontainer exec --workspace-folder . test -e /tmp/over';
  const { stdout } = await person.shell(
    `${quote(...argv)} | { until ${over}; do :; done </dev/null; sleep 1; wc -c; }`,
  );
  expect(stdout).toBe('70000\n');
});

test('"." is the folder that envhop runs in, and a stopped container says so', async () => {
  const person = newPerson();
  const { containerId } = await upInProject(person);
  expect((await person.envhop(['exec', 'devcontainer:.', '--', 'pwd'])).stdout).toBe('/workspaces/project\n');
  await person.shell(`docker kill ${containerId}; docker wait ${containerId}`);
  expect(await refusal(person, 'devcontainer:.')).toContain('is not running: it is exited');
});
