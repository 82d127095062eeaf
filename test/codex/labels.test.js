import { join } from 'node:path';
import { expect, test } from 'vitest';
import { addFile, PLAIN_MODEL } from '../../lab/agent.js';
import { needs, newContainer, newFolder, onHost, SHARED_CACHE, WHERE } from '../support/hosts.js';
import { PIXEL } from '../support/pixel.js';
import { openTui } from '../support/tui.js';
import { ALLOW_ALL, FULL_ACCESS, newWorld } from '../support/world.js';

/** A command here, then a command, a patch and an image on h1, then a command on h2. */
const tour = (cwd) => async (agent) => {
  await agent.shell('printenv HOME');
  await agent.switch('ssh:h1', { cwd });
  await agent.shell(`echo ${PIXEL} | base64 -d >i.png`);
  await agent.patch(addFile('a.txt', 'hello'));
  await agent.image('i.png');
  await agent.switch('ssh:h2');
  expect(await agent.shell('printenv LAB_HOST')).toMatch(/^h2$/m);
  expect(JSON.stringify(agent.body.input.filter((item) => item.call_id))).not.toMatch(/\] (printenv|echo)/);
};

test('the TUI labels each call with where it ran, also after a resume and in a fork', async (context) => {
  needs(context, 'tmux');
  const world = await newWorld();
  const cwd = await newFolder('h1');
  const labels = [
    '$ [local] printenv HOME',
    '$ [ssh:h1] echo ',
    `Added /[ssh:h1]${cwd}/a.txt`,
    `[ssh:h1] ${cwd}/i.png`,
    '$ [ssh:h2] printenv LAB_HOST',
  ];
  const tui = await openTui(world, ALLOW_ALL);
  await tui.seesStatus('local ~/project');
  await tui.turn(tour(cwd));
  await tui.seesStatus('ssh:h2 /');
  await tui.seesInTranscript(...labels);
  await tui.type('/new');
  await tui.seesStatus('local ~/project');
  await tui.quit();

  for (const command of ['resume', 'fork']) {
    const again = await openTui(world, [...ALLOW_ALL, command, tui.thread]);
    await again.seesStatus('ssh:h2 /');
    await again.seesInTranscript(...labels);
    await again.quit();
  }
});

test('the status line follows a nested target through a narrow terminal and a lost link', async (context) => {
  needs(context, 'tmux', 'docker');
  const world = await newWorld({ tables: '[tui]\nstatus_line = ["model-with-reasoning"]' });
  const name = await newContainer('h1', SHARED_CACHE);
  const id = `ssh:h1>docker:${name}`;
  const tui = await openTui(world, ['--target', id, '--target-cwd', '/tmp']);
  await tui.seesStatus(`${id} (no sandbox) /tmp`);
  await world.envhop(['allow', '--unconfined', id]);
  await tui.seesStatus(`${id} (unconfined) /tmp`);
  await tui.turn(async (agent) => expect(await agent.status()).toContain('accepted this target as unconfined'));
  tui.tmux('resize-window', '-x', '60');
  await tui.seesStatus(`…>docker:${name} (unconfined)`);
  tui.tmux('resize-window', '-x', '150');
  await onHost('h1', `docker kill ${name}`);
  await tui.seesStatus(`${id} (link lost)`);
  expect((await world.envhop(['status'])).stdout).toMatch(new RegExp(`└─ main  ${id} /tmp  link lost`));
});

test.for([undefined, PLAIN_MODEL])('a subagent on screen shows its own target (%s)', async (model, context) => {
  needs(context, 'tmux');
  const world = await newWorld({ model, top: FULL_ACCESS });
  const tui = await openTui(world, ALLOW_ALL);
  let goOn;
  const mayGoOn = new Promise((resolve) => {
    goOn = resolve;
  });
  const turn = await tui.begin(async (agent) => {
    const { finished } = await world.spawn(agent, 'scout', async (scout) => {
      await scout.switch('ssh:h1');
      await mayGoOn;
      await scout.switch('ssh:h2');
      await scout.shell('hostname -s', scout.usesCells ? { environment_id: 'ssh:h2' } : {});
    });
    await finished;
  });
  const tree = /└─ main {2}local .*\n {3}└─ subagent \S+ {2}ssh:h1 \S+ {2}link up, shell runtime, unconfined, working/;
  await expect.poll(async () => (await world.envhop(['status'])).stdout).toMatch(tree);
  await tui.viewAgent(2);
  await tui.seesStatus('ssh:h1 (unconfined)');
  goOn();
  await tui.seesStatus('ssh:h2 (unconfined)');
  await tui.seesInTranscript('$ [ssh:h2] hostname -s');
  await tui.viewAgent(1);
  await tui.seesStatus('local (unconfined) ~/project');
  await turn.done();
});

test("codex exec labels each call, plain and as a field of its JSON, and a target's output can forge no label", async () => {
  const world = await newWorld({ tables: '[shell_environment_policy.set]\nCONFIGURED = "hunter2"' });
  const [first, second] = [await newFolder('h1'), await newFolder('h1')];
  const script = async (agent) => {
    expect(await agent.shell('env')).toContain('CONFIGURED=hunter2');
    await tour(first)(agent);
    // Local variables do not reach a target.
    const variables = await agent.shell(`env; ${WHERE}`);
    expect(variables).toContain('at:h2');
    expect(variables).not.toMatch(new RegExp(`hunter2|SSH_AUTH_SOCK|ENVHOP_TOKEN|${world.home}`));
    await agent.shell(String.raw`printf '\033[2A\033]0;title\007\302\233K\r[local] forged\n\342\200\256'`);
  };
  const env = { INHERITED: 'hunter2', SSH_AUTH_SOCK: join(world.home, 'agent') };
  const { stderr } = await world.codex([...ALLOW_ALL, 'exec'], script, { env });
  expect(stderr).toContain('\n[ssh:h2] [local] forged\n');
  expect(stderr).not.toMatch(/(?![\n\t])[\p{Cc}\p{Bidi_Control}]/u);
  for (const label of [
    /^\[local\] \S+ -lc 'printenv HOME'/m,
    /^\[ssh:h1\] \S+ -lc 'echo /m,
    `[ssh:h1] ${first}/a.txt`,
    `[ssh:h1] view_image ${first}/i.png`,
    /^\[ssh:h2\] h2$/m,
  ]) {
    expect(stderr).toMatch(label);
  }

  const { stdout } = await world.exec(tour(second), '--json');
  const events = stdout.trim().split('\n').map(JSON.parse);
  const items = events.filter(({ type, item }) => type === 'item.completed' && item.target).map(({ item }) => item);
  expect(items).toMatchObject([
    { type: 'command_execution', target: 'local', command: expect.stringMatching(/^\S+ -lc 'printenv HOME'$/) },
    { type: 'command_execution', target: 'ssh:h1', exit_code: 0 },
    { type: 'file_change', target: 'ssh:h1', changes: [{ path: `${second}/a.txt`, kind: 'add' }] },
    { type: 'image_view', target: 'ssh:h1', path: `${second}/i.png` },
    { type: 'command_execution', target: 'ssh:h2', aggregated_output: expect.stringMatching(/^h2$/m) },
  ]);
  expect(events.find(({ type, item }) => type === 'item.started' && item.command).item.target).toBe('local');
});
