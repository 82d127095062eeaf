// One scenario under each agent that envhop starts, with that agent's own tools. Only the model is scripted.
import { expect, test } from 'vitest';
import { PLAIN_MODEL } from '../../lab/agent.js';
import { newClaudeWorld } from '../support/claude-world.js';
import { IN_BOX, needs, onHost, WHERE } from '../support/hosts.js';
import { newOpenCodeWorld } from '../support/opencode-world.js';
import { loggedCommands } from '../support/settings.js';
import { FULL_ACCESS, newWorld } from '../support/world.js';
import { copyIn, newProject } from '../workspace/agents-support.js';

const GRANTS = ['--allow', 'ssh:h1', '--allow', 'ssh:h2', '--allow', 'ssh:h1>docker:*'];
const START = ['--target', 'ssh:h1', '--bring'];
const CLAUDE_FLAGS = [...GRANTS, '--permission-mode=manual', '--allowedTools=mcp__envhop,Bash,Read,Edit'];

const readAndEdit = async (agent, ...args) => (await agent.read(args[0])) && agent.edit(...args);

/** How to start and resume each, and which of its own tools run a command and change a line. */
const AGENTS = {
  codex: {
    newWorld: () => newWorld({ model: PLAIN_MODEL, top: FULL_ACCESS }),
    start: (world, script) => world.codex([...GRANTS, ...START, 'exec'], script),
    resume: (world, { thread }, script) => world.codex([...GRANTS, 'exec', 'resume', thread], script),
    shell: (agent, command) => agent.shell(command),
    edit: (agent, path, before, after) =>
      agent.patch(`*** Begin Patch\n*** Update File: ${path}\n@@\n-${before}\n+${after}\n*** End Patch`),
  },
  claude: {
    newWorld: newClaudeWorld,
    start: (world, script) => world.claude([...CLAUDE_FLAGS, ...START], script),
    resume: (world, { thread }, script) => world.claude([...CLAUDE_FLAGS, '--resume', thread], script),
    shell: (agent, command) => agent.bash(command),
    edit: readAndEdit,
  },
  opencode: {
    newWorld: newOpenCodeWorld,
    start: (world, script) => world.opencode([...GRANTS, ...START], script),
    resume: (world, _, script) => world.opencode([...GRANTS, '--continue'], script),
    shell: (agent, command) => agent.bash(command),
    edit: readAndEdit,
  },
};

test.for(Object.keys(AGENTS))('%s brings a project, switches, has a subagent and resumes', async (name, context) => {
  needs(context, 'docker');
  const { newWorld, start, resume, shell, edit } = AGENTS[name];
  const world = await newWorld();
  const project = newProject(world);
  const inBox = `at:${IN_BOX.h1.split(':').at(-1)}`;

  const subagent = world.model.turn(async (agent) => {
    expect(await shell(agent, WHERE)).toContain('at:h1');
    expect(await agent.switch('ssh:h2')).toContain('[ssh:h2] Switched');
    expect(await shell(agent, `${WHERE} subagent`)).toContain('at:h2');
  });
  const first = await start(world, async (agent) => {
    const copy = (await shell(agent, 'echo "in:$PWD"')).match(/in:(\/\S+)/)[1];
    expect(copy).not.toBe(project.path(''));
    await edit(agent, `${copy}/a.txt`, 'one', 'edited there');
    expect(await onHost('h1', `cat ${copy}/a.txt`)).toBe('edited there');

    await Promise.all([agent.spawn(subagent.prompt), subagent.finished]);
    expect(await shell(agent, `${WHERE} main`)).toContain('at:h1');
    expect(await agent.switch('ssh:h2>ssh:h1')).toMatch(/\[ssh:h1\] .*needs a grant/);

    expect(await agent.switch('local')).toContain('[local] Switched');
    expect(await shell(agent, `${WHERE}; cat a.txt`)).toContain('at:local\nedited there');
    expect(copyIn(await agent.switch('ssh:h1'))).toBe(copy);
    expect(
      await agent.switch('docker', {
        container: inBox.slice(3),
        extend: 'current',
        cwd: '/tmp',
        setup: 'export STAGE=set',
      }),
    ).toContain(`[${IN_BOX.h1}] Switched`);
    expect(await shell(agent, `${WHERE} $STAGE`)).toContain(`${inBox} set`);
    const [run] = JSON.parse((await world.envhop(['status', '--json'])).stdout);
    expect([run.client, run.threads.find(({ parent }) => !parent).target]).toEqual([name, IN_BOX.h1]);
  });
  expect(project.git('status', '--short')).toBe(' M a.txt\n');

  await resume(world, first, async (agent) => {
    expect(await shell(agent, `${WHERE} $PWD $STAGE`)).toContain(`${inBox} /tmp set`);
  });
  expect(await loggedCommands(world)).toEqual(
    expect.arrayContaining([
      expect.stringMatching(/^ssh:h2 .* subagent.*exit 0$/),
      expect.stringMatching(/^ssh:h1 .* main.*exit 0$/),
      expect.stringMatching(/^ssh:h1>docker:.*PWD.*exit 0$/),
    ]),
  );
});
