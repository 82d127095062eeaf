// Real Codex and real Claude Code, in real containers.
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { installClaude } from '../../lab/claude.js';
import { lab } from '../../lab/lab.js';
import { must, ROOT, writeScript } from '../../lab/programs.js';
import { needs, onHost, unique } from '../support/hosts.js';
import { openTerminal } from '../support/tui.js';
import { newPerson } from '../support/world.js';
import { newCodexWorld, WITH_LIBC, withCodex } from './agents.js';
import { newSandbox } from './support.js';

beforeEach((context) => needs(context, 'docker'));

test('Codex ends with its terminal, and the name alone resumes it: on its host, taken over, and after removal', async (context) => {
  needs(context, 'tmux');
  const world = await newCodexWorld();
  // Codex's shared server is left at its default. These settings come with the image, and so outlast a removal.
  const settings = join(lab.dir, unique('settings'));
  const config = readFileSync(join(world.home, '.codex/config.toml'), 'utf8');
  writeFileSync(settings, config.replace('daemon_auto_start = false', '').replace(world.project, '/workspace'));
  const flags = [withCodex(), `--docker-arg=--volume=${settings}:/settings:ro`, '--env', 'TOKEN'];
  const sandbox = newSandbox(world, { on: 'ssh:h2', flags });
  world.env.TOKEN = 'passed';
  const setUp = () =>
    world.envhop([
      'sandbox',
      'run',
      sandbox.name,
      '--on',
      'ssh:h2',
      '--',
      'cp',
      '/settings',
      '/home/sandbox/.codex/config.toml',
    ]);
  const codexes = async () =>
    (await onHost('h2', `docker exec ${sandbox.name} ps -o comm`)).match(/^codex$/gm)?.length ?? 0;
  const resume = (...words) => openTerminal(world, ['envhop', 'sandbox', 'resume', sandbox.name, ...words]);
  await sandbox.must(['true']);
  await setUp();

  const { prompt } = world.model.turn(async (agent) => {
    await agent.shell('echo $((6 * 7))');
    return 'All done';
  });
  const first = openTerminal(world, ['envhop', ...sandbox.words(['codex', '-a', 'on-request', prompt])]);
  await first.sees('All done');
  const [{ id }] = await sandbox.sessions();
  const shown = async () => (await world.envhop(['sessions', 'show', id, '--on', 'ssh:h2'])).stdout;
  await expect.poll(shown).toContain('$ echo $((6 * 7))\n  │ 42\n  All done');
  expect(await world.envhop(['sandbox', 'resume', sandbox.name])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/still has this conversation open.*--take-over/),
  });
  const second = resume('--take-over');
  await first.sees('exited with');
  await second.sees('All done');
  second.tmux('new-window', 'sleep 600', ';', 'kill-window', '-t', ':0');
  await expect.poll(codexes).toBe(0);

  await sandbox.remove();
  await setUp();
  await resume().sees('All done');
  const started = await onHost(
    'h2',
    `docker exec ${sandbox.name} sh -c 'for pid in $(pidof codex); do cat /proc/$pid/cmdline /proc/$pid/environ; done; :'`,
  );
  expect(started.split('\0')).toEqual(expect.arrayContaining(['resume', id, '-a', 'on-request', 'TOKEN=passed']));
  await sandbox.remove();
});

test("the guard's hook, as 0.1.0 wrote it, lets an agent in a sandbox work, and stops a worker", async () => {
  const world = await newCodexWorld();
  must('git', ['init', '--quiet', world.project]);
  cpSync(join(ROOT, 'test/fixtures/0.1.0/project/codex-hooks.json'), join(world.project, '.codex/hooks.json'));
  writeFileSync(join(world.project, 'control-room.json'), '{\r\n  "profile_variable" : "ROLE"\r\n}');
  // As on Debian, a login shell starts with a PATH of its own.
  const profile = join(lab.dir, unique('profile'));
  writeFileSync(profile, 'PATH=/usr/local/bin:/bin\n');
  const flags = ['--workspace', '.', withCodex(), `--docker-arg=--volume=${profile}:/etc/profile:ro`];
  const sandbox = newSandbox(world, { flags });
  await world.setUp(sandbox);
  await sandbox.sh(`sed -i 's|${world.project}|/workspace|' "$CODEX_HOME/config.toml"`);
  async function tryCommand(...more) {
    let result;
    const { prompt } = world.model.turn(async (agent) => {
      result = await agent.shell('echo $((6 * 7)); envhop 2>&1');
    });
    await sandbox.must(world.execWords(['--dangerously-bypass-hook-trust'], prompt), { more });
    return result;
  }
  expect(await tryCommand()).toContain('42\nenvhop is not installed in this sandbox.');
  expect(await tryCommand('--env', 'ROLE=api')).toContain('a worker cannot be guarded');
  await sandbox.remove();
});

test("a Claude Code that is no Linux program, as on a Mac, gives way to npm's build of its version", async (context) => {
  needs(context, 'root');
  const person = newPerson();
  const printed = must(installClaude(), ['--version'], { env: person.env }).trim();
  const bin = join(person.home, 'bin');
  mkdirSync(bin);
  writeScript(join(bin, 'claude'), `echo '${printed}'`);
  person.env.PATH = `${bin}:${person.env.PATH}`;

  const bare = newSandbox(person);
  expect(await bare.run(['claude'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('neither glibc nor musl'),
  });
  await bare.remove();

  const sandbox = newSandbox(person, { flags: WITH_LIBC });
  const script = 'claude --version; head -c 4 "$(command -v claude)"';
  expect(await sandbox.sh(script, { more: ['--claude'] })).toBe(`${printed}\n\x7fELF`);
  const downloads = readdirSync(join(person.env.ENVHOP_HOME, 'runtimes'));
  expect(downloads).toEqual([`claude-${printed.split(' ')[0]}-linux-${process.arch}`]);
  expect((await person.envhop(['clean', '--dry-run'])).stdout).toContain(downloads[0]);
  await sandbox.remove();
});
