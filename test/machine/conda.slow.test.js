// Real conda and Environment Modules, as their own set-up leaves them, for each kind of agent.
import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { envhopCall } from '../../lab/agent.js';
import { lab } from '../../lab/lab.js';
import { shellWord } from '../../lab/programs.js';
import { newHostAccount } from '../support/host-account.js';
import { needs, newContainer, onHost, SHARED_CACHE } from '../support/hosts.js';
import { mcpIn } from '../support/mcp.js';
import { openRuntime } from '../support/runtime.js';
import { newWorld } from '../support/world.js';

const MODULES = '/usr/share/modules/init';
const RC = { bash: '.bashrc', zsh: '.zshrc', fish: '.config/fish/config.fish' };

const filesFor = (shell) => ({
  [RC[shell]]: `source ${MODULES}/${shell}\nmodule use ~/modules`,
  '.condarc': 'auto_activate: false\nenvs_dirs: [~/envs]',
  'envs/work/conda-meta/history': '',
  'modules/thing/1.0': '#%Module\nsetenv THING one',
});

const COMMAND = `conda activate base && command -v python; conda activate work && echo \${CONDA_PREFIX##*/}
module load thing && echo $THING; conda deactivate; conda deactivate; echo \${CONDA_PREFIX:-none}`;

async function expectBothToWork(id, { sandboxed }) {
  const output = `${lab.conda}/bin/python\nwork\none\nnone`;
  expect(await (await mcpIn(id)).output(COMMAND), 'MCP').toBe(output);
  for (const kind of ['shell', 'codex']) {
    const { run } = await openRuntime(kind, id);
    expect(await run(COMMAND, { sandboxed: sandboxed && kind === 'codex' }), kind).toEqual({
      exit: 0,
      output: `${output}\n`,
    });
  }
}

test.for(Object.keys(RC))('on a host, after `conda init %s`', async (shell, context) => {
  needs(context, 'root', 'conda', shell, MODULES);
  const { alias, id } = await newHostAccount(shell, filesFor(shell));
  await onHost(alias, `${lab.conda}/bin/conda init ${shell}`);
  await expectBothToWork(id, { sandboxed: true });
});

test("as a setup, they hold for a command and a job in Codex's sandbox", async (context) => {
  needs(context, 'root', 'conda', MODULES);
  const { alias, id } = await newHostAccount('bash', { ...filesFor('bash'), 'project/file': '' });
  await onHost(alias, `${lab.conda}/bin/conda init bash`);
  const cmd = 'command -v python; echo $THING; conda deactivate; echo ${CONDA_PREFIX:-none}';
  const output = `\n${lab.conda}/bin/python\none\nnone\n`;
  await (await newWorld()).exec(async (agent) => {
    const setup = 'conda activate base && module load thing';
    expect(await agent.switch(id, { cwd: 'project', setup })).toContain('Sandbox: in force');
    expect(await agent.shell(cmd)).toContain(output);
    expect(await agent.call(envhopCall('env_jobs', { cmd, wait_s: 200 }))).toContain(output);
  });
});

test('in a container, after `conda init`', async (context) => {
  needs(context, 'root', 'conda', MODULES);
  // The image has only BusyBox, so bash and the rest are the host's.
  const borrowed = ['/usr', '/lib', '/lib64', '/etc/environment-modules', lab.conda].filter(existsSync);
  const name = await newContainer('h1', [SHARED_CACHE, ...borrowed.map((path) => `-v ${path}:${path}:ro`)].join(' '));
  const files = Object.entries(filesFor('bash')).map(
    ([file, text]) => `mkdir -p "$(dirname ${file})"; echo ${shellWord(text)} >${file}`,
  );
  const script = ['cd', ...files, `${lab.conda}/bin/conda init bash`].join('\n');
  await onHost('h1', `docker exec ${name} bash -ec ${shellWord(script)}`);
  await expectBothToWork(`ssh:h1>docker:${name}`, { sandboxed: false });
});
