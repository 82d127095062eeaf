// A command has what the user's own terminal has, under both of Codex's runtimes.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { newHostAccount } from '../support/host-account.js';
import { needs, newFolder, newWire, onHost } from '../support/hosts.js';
import { newMarker } from '../support/jobs.js';
import { openRuntime } from '../support/runtime.js';
import { newPerson } from '../support/world.js';

const MODULES = '/usr/share/modules/init';
const POSIX_RC = 'PATH=~/tools:$PATH; export EDITOR=vim MY_TOKEN=secret PAGER=less; greet() { echo "hello $1"; }';
const FISH_RC = `set -gx PATH ~/tools $PATH; set -gx EDITOR vim; set -gx MY_TOKEN secret; set -gx PAGER less
function greet; echo "hello $argv"; end`;
const RC = { bash: ['.bashrc', POSIX_RC], zsh: ['.zshrc', POSIX_RC], fish: ['.config/fish/config.fish', FISH_RC] };

function accountWith(shell) {
  const [file, text] = RC[shell];
  return newHostAccount(shell, {
    [file]: `${text}\nsource ${MODULES}/${shell}\nmodule use ~/modules`,
    'tools/tool': '#!/bin/sh\necho tool works',
    'modules/thing/1.0': '#%Module\nsetenv THING one',
  });
}

const USE_ALL = 'tool; greet you; module load thing; echo $THING $PAGER';
const HAS_ALL = { exit: 0, output: 'tool works\nhello you\none cat\n' };

describe.for(['codex', 'shell'])('with the %s runtime', (kind) => {
  test.for(Object.keys(RC))('a command has the PATH, functions and modules of %s', async (shell, context) => {
    needs(context, 'root', shell, MODULES);
    const { run } = await openRuntime(kind, (await accountWith(shell)).id);
    expect(await run(USE_ALL, { sandboxed: kind === 'codex' })).toEqual(HAS_ALL);
    expect(await run('greet you; echo $EDITOR', { tty: true })).toEqual({ exit: 0, output: 'hello you\r\nvim\r\n' });
  });

  test("Codex's policy holds, no editor waits, and files that change or vanish are read again", async (context) => {
    needs(context, 'root', MODULES);
    const { run } = await openRuntime(kind, (await accountWith('bash')).id);
    const show = 'echo ${MY_TOKEN-none} ${HOME:+home}; tool';
    const under = async (policy) => (await run(show, { policy })).output;
    expect(await under({})).toBe('secret home\ntool works\n');
    expect(await under({ ignoreDefaultExcludes: false })).toBe('none home\ntool works\n');
    expect(await under({ inherit: 'none' })).toBe('none\ntool works\n');
    expect(await run('git init -q && git -c user.name=A -c user.email=a@example.com commit --allow-empty')).toEqual({
      exit: 1,
      output: expect.stringContaining('nobody is at a terminal'),
    });
    await run('echo "added() { echo added; }" >>~/.bashrc');
    expect((await run('added')).output).toBe('added\n');
    await run('find /tmp -maxdepth 1 -name "envhop-jobs*" -user "$USER" -exec rm -rf {} +');
    expect(await run(USE_ALL)).toEqual(HAS_ALL);
  });

  test('quitting hangs up on what a command left in the background, and spares nohup', async () => {
    const [plain, kept] = [newMarker(), newMarker()];
    const { run, quit } = await openRuntime(kind, 'ssh:h1');
    const sleeping = () => onHost('h1', `ps -A -o args= | grep -E '^sleep (${plain}|${kept})$' | sort || :`);
    await run(`sleep ${plain} >/dev/null 2>&1 & nohup sleep ${kept} >/dev/null 2>&1 & echo $! >pid.${kept}`);
    await expect.poll(sleeping).toMatch(/\n/);
    await quit();
    await expect.poll(sleeping).toBe(`sleep ${kept}`);
    await onHost('h1', `kill $(cat pid.${kept}) && rm pid.${kept}`);
  });

  test('running and later commands have the forwarded ssh agent again when the link is back', async () => {
    const person = newPerson();
    const socket = join(person.project, 'agent');
    person.start(['ssh-agent', '-D', '-a', socket]);
    await expect.poll(() => existsSync(socket)).toBe(true);
    const [work, wire] = [
      await newFolder('h1'),
      await newWire('h1', { options: ['ForwardAgent yes', `IdentityAgent ${socket}`] }),
    ];
    const { remote, run, start } = await openRuntime(kind, wire.id, person);
    const running = await start(`echo began; until [ -e ${work}/go ]; do sleep 0.05; done; ssh-add -l`);
    await expect.poll(() => running.output).toBe('began\n');
    const { lost } = remote.connection.open;
    wire.cut();
    await lost;
    expect((await run(`ssh-add -l; touch ${work}/go`)).output).toBe('The agent has no identities.\n');
    expect((await running.result).output).toBe('began\nThe agent has no identities.\n');
  });
});

test('`envhop exec` has none of it, as `ssh HOST COMMAND` has none', async (context) => {
  needs(context, 'root', MODULES);
  const { id } = await accountWith('bash');
  const command = 'echo "${MY_TOKEN-none} ${GIT_EDITOR-none}"; command -v tool greet';
  expect((await newPerson().envhop(['exec', id, '--', 'sh', '-c', command])).stdout).toBe('none none\n');
});

test("a command in Codex's sandbox cannot have a start-up file run outside it", async (context) => {
  needs(context, 'root');
  const { id, alias } = await newHostAccount('bash', { '.bashrc': 'echo ran >>~/runs' });
  const { run } = await openRuntime('codex', id);
  await run('true', { sandboxed: true });
  await onHost(alias, 'touch .bashrc');
  await run('true', { sandboxed: true });
  expect((await run('cat runs', { sandboxed: true })).output).toBe('ran\n');
  await run('true');
  expect((await run('cat runs', { sandboxed: true })).output).toBe('ran\nran\n');
});

test("start-up files that replace PATH do not hide Codex's rg, and `envhop jobs` shows the bare command", async (context) => {
  needs(context, 'root');
  const { id } = await newHostAccount('bash', { '.bashrc': 'PATH=/usr/bin:/bin' });
  const { remote, start } = await openRuntime('codex', id);
  const line = 'type -ap rg; sleep 600; echo late';
  const command = await start(line);
  await expect.poll(() => command.output).toContain('/codex-path/rg\n');
  const { jobs } = await (await remote.connection.reconnector.machine()).listJobs();
  expect(jobs.map((job) => job.command)).toContain(`Codex's runtime: ${line}`);
});
