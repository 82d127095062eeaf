// A target may answer a sync with anything. These tests forge and damage its real replies.
import { mkdirSync, readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { EnvhopError } from '../../src/base/error.ts';
import { parseTarget } from '../../src/hops/target.ts';
import { Shell } from '../../src/link/shell.ts';
import { encodeHeader, padding, TYPES } from '../../src/machine/tar/format.ts';
import { projectAt } from '../../src/workspace/project.ts';
import { detailsOf } from '../../src/workspace/summary.ts';
import { Workspace } from '../../src/workspace/workspace.ts';
import { DRIVES_A_TERMINAL, damage, damaged, RUNS, SEED } from '../support/damage.js';
import { machinesOf } from '../support/hop-checks.js';
import { needs, newContainer } from '../support/hosts.js';
import { script } from '../support/shell-text.js';
import { newPerson } from '../support/world.js';
import { folderAt } from './support.js';

const PRIVATE = { beside: 'beside', 'project/.env': 'secret', 'project/.envrc': 'mine' };

/** In a container, because a damaged path may be written to. */
async function newHostileTarget(context) {
  needs(context, 'docker');
  const person = newPerson();
  const machine = machinesOf(person).to(parseTarget(`ssh:h1>docker:${await newContainer('h1')}`));
  const { run } = Shell.prototype;
  const spy = vi.spyOn(Shell.prototype, 'run');
  onTestFinished(vi.restoreAllMocks);
  await machine.recoverChanges();
  const shell = spy.mock.contexts.at(-1);
  let count = 0;

  /** Changes both sides of a new copy, and syncs. `change` gets each reply and its number, and returns what arrives. */
  return async function attempt(change) {
    const [around, folder] = [folderAt(join(realpathSync(person.project), String(++count))), `/tmp/${count}/copy`];
    const here = folderAt(around.at('project'));
    mkdirSync(here.root, { recursive: true });
    around.write(PRIVATE);
    here.write({ '.gitignore': '.env\n', 'd/theirs': 'old', ours: 'old', 'sub/.git/config': 'own', up: '-> ..' });
    const workspace = new Workspace(projectAt(here.root), { folder });
    spy.mockImplementation(run);
    await workspace.sync(machine, { push: true });
    await run.call(shell, script(`cd ${folder}; echo new >d/theirs; echo run >.envrc; ln -s d/theirs link`));
    here.write({ ours: 'edited' });

    let replies = 0;
    spy.mockImplementation(async (...request) => change(await run.apply(shell, request), replies++));
    const words = await workspace.sync(machine, { push: true, pull: true }).then(detailsOf, (error) => {
      if (error instanceof EnvhopError) return error.message;
      throw error;
    });
    const files = Object.entries(around.read());
    const untouchable = files.filter(([path]) => path in PRIVATE || !path.startsWith('project/'));
    expect(Object.fromEntries(untouchable)).toEqual(PRIVATE);
    expect([readFileSync(here.at('sub/.git/config'), 'utf8'), here.read().ours]).toEqual(['own', 'edited']);
    expect(words).not.toMatch(DRIVES_A_TERMINAL);
    return { files: here.read(), replies, words };
  };
}

function tarEntry(name, text = 'forged') {
  const header = encodeHeader({ name, type: TYPES.file, mode: 0o4755, size: text.length, link: '' });
  return Buffer.concat([...header, Buffer.from(text), Buffer.alloc(padding(text.length))]);
}

test('files that a target announces and sends under forged names stay out', async (context) => {
  const attempt = await newHostileTarget(context);
  const honest = await attempt((reply) => reply);
  expect([honest.replies, honest.files['d/theirs']]).toEqual([3, 'new\n']);

  const names = [
    '../beside',
    '../new',
    'd/../../new',
    'up/new',
    'sub/.git/config',
    'sub/.GIT/config',
    '.env',
    '.envrc',
  ];
  const sent = [...names, 'harmless'].map((name) => `./${name}`);
  const { files } = await attempt((reply, number) => {
    if (number === 1) {
      const unannounced = ['/tmp/absolute', './unannounced'];
      return {
        ...reply,
        stdout: Buffer.concat([...[...sent, ...unannounced].map((one) => tarEntry(one)), reply.stdout]),
      };
    }
    if (number > 1) return reply;
    const parts = reply.stdout.toString('latin1').split('\0');
    parts[parts.length - 4] += sent.map((name) => `81ed 6 ${parts[4]} 1 ${name}//\n`).join('');
    parts.splice(parts.indexOf('.') + 1, 0, ...sent);
    return { ...reply, stdout: Buffer.from(parts.join('\0'), 'latin1') };
  });
  // The harmless one shows that the forgery itself was believed.
  expect(files).toEqual({ ...honest.files, harmless: 'forged' });
});

test('no damage to a reply reaches a private file, an unsent edit or the terminal', async (context) => {
  const attempt = await newHostileTarget(context);
  const property = fc.asyncProperty(damage, fc.nat(2), async (how, struck) => {
    await attempt((reply, number) =>
      number === struck ? { ...reply, stdout: damaged(reply.stdout, how), stderr: how.text } : reply,
    );
  });
  await fc.assert(property, { seed: SEED, numRuns: Math.ceil(RUNS / 10) });
});
