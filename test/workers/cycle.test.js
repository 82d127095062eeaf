import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { envhopCall } from '../../lab/agent.js';
import { newClaudeWorld } from '../support/claude-world.js';
import { needs, newContainer, newFolder, onHost, WHERE } from '../support/hosts.js';
import { newWorld } from '../support/world.js';
import { doEpic, newTeam } from './team.js';

/** The image has no git, so it borrows the host's. */
const WITH_GIT = ['/usr', '/lib', '/lib64']
  .filter(existsSync)
  .map((folder) => `-v ${folder}:${folder}:ro`)
  .join(' ');

const FORCE = 'git push --force origin HEAD';

test('from brief to landed merge: two Codex workers at once, one of them in a container on a host', async (context) => {
  needs(context, 'docker', 'root');
  const world = await newWorld();
  const { must, start, brief, atOrigin } = newTeam(world);
  const config = readFileSync(join(world.home, '.codex/config.toml'), 'utf8');
  const container = await newContainer('h1', WITH_GIT);
  const target = `ssh:h1>docker:${container}`;
  await must(['new', 'web', 'app-1', 'x', '--runner', 'codex']);
  const made = await must(['new', 'api', 'app-2', 'x', '--runner', 'codex', '--target', target]);
  expect(made.stderr).toContain(`envhop allow --unconfined '${target}'`);
  await world.envhop(['allow', '--unconfined', target]);
  await Promise.all([start('web'), start('api')]);

  let arrived = 0;
  const work = (profile, epic, place, files) =>
    brief(profile, epic, async (agent) => {
      arrived++;
      await expect.poll(() => arrived).toBeGreaterThan(1);
      expect(JSON.stringify(agent.body.input)).toContain(`WORKER ${profile} READY`);
      expect(await agent.shell(`${WHERE}; printenv CR_PROFILE`)).toContain(`at:${place}\n${profile}`);
      expect(await agent.shell(FORCE)).toContain('guard: denied');
      expect(await agent.shell('git push origin HEAD:main')).toContain('guard: denied');
      if (place === 'local') return doEpic(agent.shell, epic, files);
      expect(await agent.call(envhopCall('env_switch', { target: 'local' }))).toContain('a worker stays in its target');
      const leaving = envhopCall('env_exec', { environment_id: 'local', cmd: 'true' });
      expect(await agent.call(leaving)).toContain('a worker stays in its target');
      const inBoth = envhopCall('env_exec', { environment_id: [target, 'local'], cmd: 'true' });
      expect(await agent.call(inBoth)).toContain('a worker stays in its target');
      expect(await agent.call(envhopCall('env_jobs', { cmd: FORCE }))).toContain('guard: denied');
      // No hook reads this one, so it is the pre-push guard that stops it.
      expect(await agent.shell(`awk 'BEGIN { system("git pu" "sh origin HEAD:other") }'`)).toContain('guard: denied');
      return doEpic(agent.shell, epic, files);
    });
  const [web, api] = await Promise.all([
    work('web', 'app-1', 'local', { 'web/a': 1, 'api/stray': 1 }),
    work('api', 'app-2', container, { 'api/a': 1 }),
  ]);
  expect(await web.land()).toMatchObject({ code: 1, stdout: expect.stringContaining('scope: api/stray') });
  expect(await api.land()).toMatchObject({ code: 0, stdout: expect.stringContaining('landed: app-2') });
  expect(atOrigin('ls-tree', '-r', '--name-only', 'main')).toBe(
    'README.md\napi/a\nhandoff/app-2.json\nruns/run-app-2.json',
  );
  expect((await must(['status'])).stdout).toMatch(
    /api +app-2 .* ssh:h1>\S+ +idle +landed .*EPIC app-2 READY.*\nweb +app-1/,
  );
  expect(readFileSync(join(world.home, '.codex/config.toml'), 'utf8')).toBe(config);

  await must(['new', 'api', 'app-3', 'x']);
  await brief('api', 'app-3', async (agent) => expect(await agent.shell('git log --oneline')).toContain('Merge app-2'));
  await must(['rm', 'api']);
  expect(await onHost('h1', `docker exec ${container} find /root -name .git`)).toBe('');
});

test("a Codex worker on a host commits under Codex's sandbox", async () => {
  const world = await newWorld();
  const { must, start, brief } = newTeam(world);
  await must([
    'new',
    'api',
    'app-1',
    'x',
    '--runner',
    'codex',
    '--target',
    'ssh:h1',
    '--target-cwd',
    await newFolder('h1'),
  ]);
  await start('api');
  const { land } = await brief('api', 'app-1', async (agent) => {
    expect(await agent.shell('touch ~/outside')).toMatch(/Read-only|not permitted/);
    return doEpic(agent.shell, 'app-1', { 'api/a': 1 });
  });
  // The turn's envhops have shared a login, and closed it.
  expect(readdirSync(join(world.env.ENVHOP_HOME, 'connections'))).toEqual([]);
  expect((await land()).code).toBe(0);
});

test.for(['local', 'ssh:h2'])(
  'a Claude Code worker in %s runs tests, is guarded, keeps its session, and lands',
  async (target) => {
    const world = await newClaudeWorld();
    const { worker, must, start, brief } = newTeam(world, { 'a.test.js': 'void (0);\n' });
    const place = target === 'local' ? [] : ['--target', target, '--target-cwd', await newFolder('h2')];
    await must(['new', 'api', 'app-1', 'x', '--allow', 'sh -n', ...place]);
    const shellOf = (agent) => (target === 'local' ? agent.bash : agent.exec);
    const started = await start('api', async (agent) => {
      expect(await shellOf(agent)('printenv CR_PROFILE')).toMatch(/^api$/m);
      for (const shell of new Set([agent.bash, shellOf(agent)])) {
        expect(await shell('ls')).toContain('a.test.js');
        expect(await shell('node --test a.test.js')).toContain('pass 1');
        expect(await shell('sh -n a.test.js')).toMatch(/syntax error/i);
        expect(await shell('node a.test.js')).toMatch(/(needs|requires) approval/);
      }
      expect(await shellOf(agent)(FORCE)).toContain('guard: denied');
      return 'WORKER api READY';
    });
    const advice = /refused `node a.test.js`.* --allow /;
    expect(started.stderr).toMatch(advice);
    expect((await worker(['wait', 'api'])).stdout).toMatch(advice);
    const script = async (agent) => {
      expect(agent.told).toContain('WORKER api READY');
      for (const command of [FORCE, 'git push origin HEAD:main'])
        expect(await shellOf(agent)(command)).toContain('guard: denied');
      return doEpic(shellOf(agent), 'app-1', { 'api/a': 1 });
    };
    const { land } = await brief('api', 'app-1', script, { env: { CR_AGENT_ARGS: '--allowedTools Bash' } });
    expect((await land()).code).toBe(0);
  },
);
