import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { BOX, needs, newFolder, onHost } from '../support/hosts.js';
import { inTerminal } from '../support/terminal.js';
import { newPerson } from '../support/world.js';

const AWKWARD = `it's $(x) "a"!`;

/** On a busy machine, a host may take longer to answer than completion waits by default. */
function patientPerson() {
  const person = newPerson();
  mkdirSync(person.env.ENVHOP_HOME);
  writeFileSync(join(person.env.ENVHOP_HOME, 'config.toml'), 'completion_timeout = 120');
  return person;
}

async function folderOnHost() {
  const folder = await newFolder('h1');
  const files = `.hidden notes.txt "$(printf 'no\\033[2J')" "data/it's \\$(x) \\"a\\""'!'`;
  await onHost('h1', `cd ${folder} && mkdir data && touch ${files} && ln -s data down && ln -s missing loose`);
  return folder;
}

async function offers(person, line, options) {
  const { stdout } = await person.envhop(['completion', '--words', '--', ...line.split(' ')], options);
  return stdout.split('\n').slice(0, -1);
}

test("a target's paths are offered, and only its folders for a working folder", async () => {
  const [person, folder] = [patientPerson(), await folderOnHost()];
  const all = ['data/', 'down/', 'loose', 'notes.txt'];
  expect(await offers(person, `cp x ssh:h1:${folder}/`)).toEqual(all.map((name) => `ssh:h1:${folder}/${name}`));
  const home = `~/${basename(folder)}`;
  expect(await offers(person, `cp ssh:h1:${home}/.`)).toEqual([`ssh:h1:${home}/.hidden`]);
  expect(await offers(person, `exec ssh:h1 --cwd ${folder}/`)).toEqual([`${folder}/data/`, `${folder}/down/`]);
  expect(await offers(person, `codex --target ssh:h1 --target-cwd=${home}/da`)).toEqual([`--target-cwd=${home}/data/`]);
  expect(await offers(person, `cp ssh:h1:${folder}/`, { env: { ENVHOP_AGENT: '/no/launcher' } })).toEqual([]);
});

describe.for([
  ['bash', 'bash --norc', 'eval "$(envhop completion bash)"'],
  ['zsh', 'zsh -f', 'autoload compinit; compinit -u -D; eval "$(envhop completion zsh)"'],
  ['fish', 'fish --no-config', 'envhop completion fish | source'],
])('%s completes', ([shell, command, setUp]) => {
  async function openShell(context, person = patientPerson()) {
    needs(context, 'tmux', shell);
    const terminal = inTerminal(person, command);
    await terminal.answer(/[#$%>]$/, `${setUp}; echo ready >ready`);
    const fileHere = (name) => expect.poll(() => readFileSync(join(person.project, name), 'utf8'));
    await fileHere('ready').toBe('ready\n');
    return { ...terminal, fileHere, keys: (text) => terminal.tmux('send-keys', '-l', '--', text) };
  }

  test('a command, a path in a target whatever its name, a working folder and a job', async (context) => {
    const [person, folder] = [patientPerson(), await folderOnHost()];
    const job = (await person.envhop(['jobs', 'run', 'ssh:h1', '--', 'sleep', '600'])).stdout.trim();
    onTestFinished(() => person.envhop(['jobs', 'end', job]));
    const { keys, sees, type, press, fileHere } = await openShell(context, person);

    keys(`envhop cp ssh:h1:${folder}/da\t`);
    await sees(`${folder}/data/`);
    keys('\t');
    await sees(/data\/it.*x/);
    type(' .');
    await fileHere(AWKWARD).toBe('');

    keys(`envhop exe\tssh:h1 --cwd ${folder}/do\t`);
    await sees(`exec ssh:h1 --cwd ${folder}/down/`);
    press('C-u');

    keys(`envhop jobs tail ${job.slice(0, 6)}\t`);
    await sees(`jobs tail ${job}`);
  });

  test('a container on a host', async (context) => {
    needs(context, 'docker');
    const { keys, sees } = await openShell(context);
    keys(`envhop shell ssh:h1+docker:${BOX.h1.slice(0, -1)}\t`);
    await sees(`envhop shell ssh:h1+docker:${BOX.h1}`);
  });
});
