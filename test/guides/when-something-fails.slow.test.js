import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { dockerRun, lab } from '../../lab/lab.js';
import { newHostAccount } from '../support/host-account.js';
import { needs, newWire, onHost, SHARED_CACHE } from '../support/hosts.js';
import { useLoginHost } from '../support/login-host.js';
import { newMcp } from '../support/mcp.js';
import { writeFiles } from '../workers/repository.js';
import { openGuide } from './reader.js';

const askingHost = useLoginHost();

const API = 'ssh:box>docker:api';
const PROJECT = {
  '.gitignore': '.env\n',
  'app.py': 'TIMEOUT = 10\n',
  'build.sh': 'echo compiling; until [ -e ~/go ]; do sleep 0.1; done; echo built',
};

const optionsOf = (id) =>
  readFileSync(`${lab.dir}/ssh_config.d/${id.slice('ssh:'.length)}`, 'utf8')
    .split('\n')
    .slice(1);

test('the guide to failures', async (context) => {
  needs(context, 'root', 'docker', 'tmux', 'conda');
  const { alias, home } = await newHostAccount('bash', { '.bashrc': `. ${lab.conda}/etc/profile.d/conda.sh` });
  const account = home.split('/').at(-1);
  const create = dockerRun('api', SHARED_CACHE).replace('run --detach', 'create');
  await onHost('admin@h2', `sudo usermod -aG docker ${account} && ${create}`);
  context.onTestFinished(() => onHost('h2', 'docker rm --force api'));
  const wire = await newWire('h2', { options: [`User ${account}`] }, context);
  const guide = await openGuide('docs/guides/when-something-fails.md', context, {
    project: 'api',
    files: PROJECT,
    hosts: {
      box: ['h2', ...optionsOf(wire.id)],
      lab: ['h2', 'User nobody'],
      vault: ['h2', ...optionsOf(askingHost.as('secret'))],
    },
    examples: { 'me@vault': 'secret@asking' },
  });
  const { world } = guide;
  const inCopy = (command) => onHost(alias, `cd envhop/api-* && ${command}`);
  writeFiles(world.project, { '.env': 'KEY=1\n' });

  await guide.follow('Start with doctor', { exits: [1, 0] });
  await guide.follow('The login is refused', { exits: [255] });

  const editor = await newMcp({ person: world, flags: ['--allow', 'ssh:vault'] });
  const told = await editor.fails('env_switch', { target: 'ssh:vault' });
  await guide.follow('A password is needed, and nobody can be asked', { told });
  expect(await editor.ok('env_switch', { target: 'ssh:vault' })).toContain('Switched');

  await guide.follow('The shell took `>` for a redirection', { exits: [2, 0] });
  await guide.follow('`conda` is not found', { exits: [127, 0] });
  await guide.follow('A file is missing there, or did not come home', { exits: [1, 0] });

  await world.codex(['exec', '-s', 'workspace-write'], async (agent) => {
    await guide.follow('An agent may not enter', { told: await agent.switch(API) });
    await agent.switch(API);
    await guide.follow("Codex's sandbox cannot run", { told: await agent.shell('echo "in $LAB_HOST"') });
    expect(await agent.shell('echo "in $LAB_HOST"')).toContain('in api');
  });

  writeFiles(world.project, { 'app.py': 'TIMEOUT = 20\n' });
  await inCopy('echo "TIMEOUT = 60" >app.py');
  await guide.follow('Both sides changed the same lines', { exits: [1, 0, 0] });
  expect(guide.read('app.py')).toBe('TIMEOUT = 60\n');

  await inCopy('echo "layout python" >.envrc');
  await guide.follow('A file is held');
  expect(guide.read('.envrc')).toBe('layout python\n');

  await guide.follow('The connection is lost', {
    after: { compiling: () => wire.cut(), 'envhop: The link to ssh:box is back.': () => onHost(alias, 'touch go') },
  });
  await guide.follow('Find out what happened');
});
