// The `copy` tool of an agent that has no grant for `local`.
import { existsSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { envhopCall, PLAIN_MODEL } from '../../lab/agent.js';
import { needs, onHost } from '../support/hosts.js';
import { mcpIn, newMcp } from '../support/mcp.js';
import { openTui } from '../support/tui.js';
import { newWorld } from '../support/world.js';
import { newProject } from './agents-support.js';

const ONLY_H1 = ['--allow', 'ssh:h1'];
const SETTINGS = { 'envhop.toml': '[workspace]\nexclude = ["src/big"]\ninclude = [".env"]\n', 'src/big': '' };
const NEEDS_GRANT = "envhop allow 'local'";

async function inH1(options) {
  const mcp = await mcpIn('ssh:h1', { flags: ONLY_H1, ...options });
  return { mcp, project: newProject(mcp.person, SETTINGS) };
}

test('the project is sent without what is ignored, excluded, outside, behind a link or in .git', async () => {
  const { mcp, project } = await inH1();
  project.write('../outside/secret', 'secret');
  project.write('src/.env', 'secret');
  symlinkSync('../outside', project.path('out'));
  expect(await mcp.ok('copy', { from: 'local:.', to: 'all' })).toContain('Copied 5 files');
  await mcp.ok('copy', { from: ['local:src', `local:${project.path('a.txt')}`], to: '.' });
  expect((await mcp.output('find . ! -type d | sort; readlink all/out')).split('\n')).toEqual([
    ...['./a.txt', './all/.gitignore', './all/a.txt', './all/envhop.toml', './all/out', './all/src/b.txt'],
    ...['./src/b.txt', '../outside'],
  ]);
  for (const path of ['.env', 'src/big', '.git/config', '.GIT', 'out', 'out/secret', '../outside', 'src/../..', '~'])
    expect(await mcp.fails('copy', { from: `local:${path}`, to: 'x' }), path).toContain(NEEDS_GRANT);
  expect(await mcp.fails('copy', { from: 'local:gone', to: 'x' })).toContain('There is no gone in the local project');
  expect(await mcp.fails('copy', { from: 'local:src', to: 'a.txt' })).toContain(`local:${project.path('src')} to`);
  expect(await mcp.output('ls')).toBe('a.txt\nall\nsrc');

  await mcp.person.envhop(['allow', 'local']);
  await mcp.ok('copy', { from: 'local:.env', to: 'x' });
  await mcp.person.envhop(['deny', 'local']);
  expect(await mcp.fails('copy', { from: 'local:a.txt', to: 'y' })).toContain('has denied local');
});

test('what comes into the project keeps to its rules, and undo puts back what it replaced', async () => {
  const { mcp, project } = await inH1();
  project.write('../outside/secret', 'secret');
  symlinkSync('../outside', project.path('out'));
  project.write('a.txt', 'not committed\n');
  const [before, config] = [project.git('status', '--short', '--ignored'), project.read('.git/config')];
  await mcp.run(`mkdir -p .git src/.Git out new; ln -s /etc etc; : >.gitignore; echo x >"new/$(printf 'caf\\351')"
    echo theirs | tee a.txt .env .envrc .git/config src/big src/.Git/config out/secret; chmod 500 new`);
  expect((await mcp.ok('copy', { from: '.', to: 'local:.' })).split('\n')).toEqual([
    `[ssh:h1] Copied 2 files, 9 bytes, to local:${mcp.person.project}. It replaced 1 file, which \`envhop undo\` puts back.`,
    'Left out 4 files that the project ignores or git owns, such as .env, .git/config, src/.Git/config, src/big.',
    'Held: .envrc: it can make this machine run something',
    'Held: .gitignore: it would stop ignoring .env',
    'Held: etc: it is a link that leaves the project',
    "A held file is copied only after the person's yes. They can also use `envhop cp`.",
    'Not written: out/secret: a file or a link is in the place of its folder here',
  ]);
  const texts = ['a.txt', '.env', '.envrc', '.git/config', 'out/secret'].map(project.read);
  expect(texts).toEqual(['theirs\n', 'secret\n', undefined, config, 'secret']);
  expect(readdirSync(project.path('new'), 'latin1')).toEqual(['caf\xe9']);
  await mcp.person.envhop(['undo']);
  expect([project.read('a.txt'), project.git('status', '--short', '--ignored')]).toEqual(['not committed\n', before]);

  for (const path of ['out', 'out/x', '.git/hooks/x', '../x'])
    expect(await mcp.fails('copy', { from: 'a.txt', to: `local:${path}` }), path).toContain(NEEDS_GRANT);
  expect(await mcp.fails('copy', { from: 'a.txt', to: 'local:.env' })).toContain(
    'Nothing was copied.\nLeft out 1 file',
  );
  expect(await mcp.fails('copy', { from: 'a.txt', to: 'local:no/x' })).toContain('There is no folder no ');
  expect(await mcp.fails('copy', { from: ['a.txt', 'gone'], to: 'local:src' })).toMatch(/The project is as it was\.$/);
  expect(project.read('src/a.txt')).toBeUndefined();
  expect(await mcp.ok('copy', { from: 'a.txt', to: 'local:src' })).toContain(`local:${project.path('src/a.txt')}.`);
  await mcp.ok('copy', { from: ['local:a.txt', '.envrc'], to: 'local:src' });
  expect([project.read('src/a.txt'), project.read('src/.envrc')]).toEqual(['not committed\n', undefined]);
  const state = readdirSync(mcp.person.home, { recursive: true });
  expect([state.some((name) => name.includes('/pulls/')), state.filter((name) => name.includes('copying-'))]).toEqual([
    true,
    [],
  ]);
});

test('a held file comes in after a yes, and the rest also after a no', async () => {
  const [asked, answers] = [[], ['no', 'yes']];
  const answer = ({ message }) => asked.push(message) && { action: 'accept', content: { answer: answers.shift() } };
  const { mcp, project } = await inH1({ answer });
  await mcp.run('echo 1 | tee .envrc plain');
  expect(await mcp.ok('copy', { from: '.', to: 'local:.' })).toContain('Held: .envrc');
  expect([project.read('.envrc'), project.read('plain')]).toEqual([undefined, '1\n']);
  await mcp.ok('copy', { from: '.', to: 'local:.' });
  expect(project.read('.envrc')).toBe('1\n');
  const question = `Let the agent copy from ssh:h1 into ${mcp.person.project}: .envrc (it can make this machine run something)?`;
  expect(asked).toEqual([question, question]);
});

test('a conversation in the home folder has no project to reach', async () => {
  const { person } = await newMcp();
  const mcp = await newMcp({ flags: ONLY_H1, person: { ...person, project: person.home } });
  expect(await mcp.fails('copy', { from: 'local:.', to: 'ssh:h1:x' })).toContain(NEEDS_GRANT);
});

const copyBy = (agent) => (from, to) => agent.call(envhopCall('copy', { from, to }));

test("Codex copies both ways, within its sandbox's folders, and not at all when read-only", async () => {
  const world = await newWorld();
  const project = newProject(world);
  const folder = await onHost('h1', 'cd "$(mktemp -d)" && mkdir work && ln -s .. work/up && pwd');
  const flags = (mode) => [...ONLY_H1, '-C', 'src', 'exec', '--sandbox', mode];
  await world.codex(flags('workspace-write'), async (agent) => {
    const copy = copyBy(agent);
    await agent.switch('ssh:h1', { cwd: `${folder}/work` });
    expect(await copy('local:..', '.')).toContain('Copied 3 files');
    expect(await copy('local:b.txt', 'b.txt')).toContain('Copied 1 file');
    expect(await copy('local:../.env', '.')).toContain(NEEDS_GRANT);
    for (const [from, to] of [
      ['a.txt', '..'],
      ['a.txt', 'up'],
      ['a.txt', '~/x'],
      ['src', '.git'],
      ['src/.', '.'],
    ])
      expect(await copy(from, to), to).toContain("Codex's sandbox does not allow writing there");
    expect(await copy('a.txt', 'local:c.txt')).toContain('Copied 1 file');
  });
  expect([project.read('src/c.txt'), await onHost('h1', `ls ${folder}`)]).toEqual(['one\n', 'work']);

  await world.codex(flags('read-only'), async (agent) => {
    const copy = copyBy(agent);
    expect(await copy(`ssh:h1:${folder}/work/a.txt`, 'local:d.txt')).toContain('read-only or plan mode');
    expect(await copy('local:b.txt', `ssh:h1:${folder}/work/d.txt`)).toContain('read-only or plan mode');
  });
  expect([project.read('src/d.txt'), await onHost('h1', `ls ${folder}/work`)]).toEqual([
    undefined,
    'a.txt\nb.txt\nsrc\nup',
  ]);
});

test('Codex cannot read a file that its sandbox hides by copying it', async () => {
  const tables = `[permissions.mine]
extends = ":workspace"
filesystem = { ":workspace_roots" = { "a.txt" = "deny" } }`;
  const world = await newWorld({ top: 'default_permissions = "mine"', tables });
  const project = newProject(world);
  await world.codex(['exec'], async (agent) => {
    expect(await copyBy(agent)('a.txt', 'open.txt')).toContain("Codex's sandbox hides some files");
  });
  expect(project.read('open.txt')).toBeUndefined();
});

test("a grant for local does not lift Codex's sandbox: the TUI asks about a copy outside it", async (context) => {
  needs(context, 'tmux');
  const world = await newWorld({ model: PLAIN_MODEL });
  newProject(world);
  const tui = await openTui(world, ['--allow', 'local', '--sandbox', 'workspace-write']);
  const turn = await tui.begin(async (agent) => {
    expect(await copyBy(agent)('a.txt', '~/no')).toContain('The person said no');
    expect(await copyBy(agent)('a.txt', '~/yes')).toContain('Copied 1 file');
  });
  await tui.answer(/Let Codex copy local:a\.txt to local:~\/no\? That writes outside the sandbox/, /Cancel/);
  await tui.answer(/to local:~\/yes\?/, /Allow/);
  await turn.done();
  expect(['no', 'yes'].map((name) => existsSync(join(world.home, name)))).toEqual([false, true]);
});
