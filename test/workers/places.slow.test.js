// Real Codex workers on a host, in containers and in leases.
import { expect, onTestFinished, test } from 'vitest';
import { shellWord } from '../../lab/programs.js';
import { nameOf, stateOf } from '../leases/support.js';
import { needs, newContainer, onHost, unique, WHERE } from '../support/hosts.js';
import { PASSWORD, useLoginHost } from '../support/login-host.js';
import { inTerminal } from '../support/terminal.js';
import { newWorld } from '../support/world.js';
import { writeFiles } from './repository.js';
import { doEpic, newTeam } from './team.js';

const askingHost = useLoginHost();

/** The lab's image with the host's git in it. A mount would do, but a lease with one is not isolated. */
async function imageWithGit() {
  const [name, image] = [await newContainer('h1'), unique('git')];
  const files = '/usr/bin/git $(git --exec-path)/git-*-pack $(ldd /usr/bin/git | grep -o "/[^ ]*")';
  await onHost('h1', `tar -chP ${files} | docker exec -i ${name} tar -x -C / && docker commit ${name} ${image}`);
  onTestFinished(() => onHost('h1', `docker ps -aq -f ancestor=${image} | xargs -r docker rm -f; docker rmi ${image}`));
  return image;
}

test('three workers go from `run` to `land --all`, with the terminal closed in between', async (context) => {
  needs(context, 'docker', 'root', 'tmux');
  const world = await newWorld();
  const settings = '[workers]\nsetup = "touch installed"\ncopy = [".env"]\nverify = "test -e installed"\n';
  const { must, atOrigin } = newTeam(world, { 'envhop.toml': settings, '.gitignore': '.env\ninstalled\n' });
  writeFiles(world.project, { '.env': 'KEY=1\n' });
  const template = `[templates.offline]\nimage = "${await imageWithGit()}"\nnetwork = "none"\n`;
  writeFiles(world.env.ENVHOP_HOME, { 'config.toml': `keep_connection = false\n${template}` });
  const places = {
    web: ['', 'at:local\n.env\ninstalled\n'],
    api: [`--target ${askingHost.as('secret')} --copy`, 'at:asking\n.env\ninstalled\n'],
    gpu: ['--target ssh:h1 --template offline', 'at:lease\ninstalled\n'],
  };
  const { promise: closed, resolve: onClosed } = withResolvers();
  const lines = Object.entries(places).map(([profile, [flags, seen]]) => {
    const { prompt } = world.model.turn(async (agent) => {
      await closed;
      expect(JSON.stringify(agent.body.input)).toContain('Never force a push');
      const where = `[ ! -e /.dockerenv -o -e /usr/share ] || LAB_HOST=lease; ${WHERE}`;
      expect(await agent.shell(`${where}; ls -A | grep -e env$ -e installed`)).toContain(seen);
      expect(await agent.shell('git push --force origin HEAD')).toContain('guard: denied');
      return doEpic(
        agent.shell,
        `${profile}-1`,
        { [`${profile}/a`]: 1 },
        /claude\/[\w-]+/.exec(await agent.shell('git branch --show-current'))[0],
      );
    });
    return `envhop worker run ${profile} ${shellWord(prompt)} --scope ${profile}/ --runner codex --detach ${flags}`;
  });
  const terminal = inTerminal(world, lines.join(' && '));
  terminal.tmux('new-window', '-d', 'sleep 600');
  await terminal.answer(/password:$/, PASSWORD);
  await terminal.sees(/exited with \d+/);
  expect(terminal.screen()).toMatch(/\.env stays here[\s\S]*exited with 0/);
  terminal.tmux('kill-window', '-t', ':0');
  onClosed();

  expect((await must(['wait'])).stdout.match(/ READY /g)).toHaveLength(3);
  expect(askingHost.count(/Accepted .* secret/)).toBe(1);
  expect((await must(['diff', 'api'])).stdout).toContain('+++ b/api/a');
  const landed = await world.envhop(['land', '--all']);
  expect(landed.code, landed.stdout + landed.stderr).toBe(0);
  expect(atOrigin('ls-tree', '-r', '--name-only', 'main', 'api', 'gpu', 'web')).toBe('api/a\ngpu/a\nweb/a');
  const statuses = JSON.parse((await must(['status', '--json'])).stdout);
  expect(statuses.map(({ state }) => state)).toEqual(['landed', 'landed', 'landed']);
  await must(['rm', 'gpu']);
  expect(await stateOf(statuses[1].target)).toBe('');
});

test('a worker keeps its conversation, commits and files when its lease stops, and when its container is recreated', async (context) => {
  needs(context, 'docker', 'root');
  const world = await newWorld();
  const { must, git } = newTeam(world);
  const image = await imageWithGit();
  const turn = (script) => world.model.turn(script).prompt;
  const begin = () =>
    turn(async (agent) => {
      await agent.shell('echo 1 >a && git add a && git commit -qm Unpushed && echo 2 >>a && echo 3 >b && rm README.md');
      return 'Halfway there.';
    });
  const goOn = () =>
    turn(async (agent) => {
      expect(JSON.stringify(agent.body.input)).toMatch(/Halfway there.*made again/);
      return agent.shell('git log -1 --format=%s; git status --short; cat a b');
    });
  const asItWas = 'Unpushed\n D README.md\n M a\n?? b\n1\n2\n3';
  const targetOf = async (profile) => JSON.parse((await must(['status', profile, '--json'])).stdout).target;

  await must([
    'run',
    'gpu',
    begin(),
    '--scope',
    '.',
    '--runner',
    'codex',
    '--target',
    'ssh:h1',
    '--image',
    image,
    '--network',
    'none',
  ]);
  const first = await targetOf('gpu');
  await onHost('h1', `docker kill ${nameOf(first)}`);
  expect((await must(['diff', 'gpu', '--stat'])).stdout).toContain('3 files changed');
  expect((await must(['say', 'gpu', goOn()])).stdout).toContain(asItWas);
  expect([await stateOf(first), await stateOf(await targetOf('gpu'))]).toEqual(['', 'running']);
  await must(['rm', 'gpu', '--force']);

  const name = unique('ctr');
  const create = () =>
    onHost('h1', `docker rm -f ${name} 2>&1; docker run -d --network none --name ${name} ${image} sleep 3600`);
  await create();
  await world.envhop(['allow', '--unconfined', `ssh:h1>docker:${name}`]);
  await must(['run', 'api', begin(), '--scope', '.', '--runner', 'codex', '--target', `ssh:h1>docker:${name}`]);
  await create();
  expect((await must(['say', 'api', goOn()])).stdout).toContain(asItWas);
  expect(git('for-each-ref', 'refs/envhop')).toContain('claude/api-1-');
});

function withResolvers() {
  let resolve;
  const promise = new Promise((done) => {
    resolve = done;
  });
  return { promise, resolve };
}
