import { randomInt } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { labelLines } from '../../src/cli/label-lines.ts';
import { BOX, IN_BOX, needs, newAlias, onHost, WHERE } from '../support/hosts.js';
import { newPerson } from '../support/world.js';

const each = (...ids) => ids.flatMap((id) => ['--each', id]);
const sorted = (text) => text.trimEnd().split('\n').sort();

/** A person whose ssh config names only these hosts. The lab's `ssh` finds the rest by itself. */
function withHosts(...hosts) {
  const person = newPerson();
  writeFileSync(join(person.home, '.ssh/config'), hosts.map((host) => `Host ${host}\n`).join(''));
  return person;
}

test('each line is labelled, each target runs once, and the worst exit code wins', async () => {
  const targets = each('ssh:h1', 'ssh:h2', 'local', 'ssh:h1-nokey', 'SSH:h1');
  const script = `${WHERE}; cat; printf unfinished >&2; [ "$LAB_HOST" != h1 ] || exit 3`;
  const { stdout, stderr, code } = await newPerson().envhop(['exec', ...targets, '--', 'sh', '-c', script]);
  expect(sorted(stdout)).toEqual(['[local] at:local', '[ssh:h1] at:h1', '[ssh:h2] at:h2']);
  expect(sorted(stderr)).toEqual([
    '[local] unfinished',
    expect.stringMatching(/^\[ssh:h1-nokey\] envhop: .*refused the key/),
    '[ssh:h1] envhop: exit 3',
    '[ssh:h1] unfinished',
    '[ssh:h2] unfinished',
  ]);
  expect(code).toBe(255);
});

test('no more run at once than --parallel allows, and Ctrl-C ends those and starts no other', async () => {
  const targets = each('ssh:h1', `ssh:${newAlias('h1')}`, `ssh:${newAlias('h1')}`);
  const seconds = String(randomInt(1e6, 1e7));
  const { child, result } = newPerson().start(['envhop', 'exec', '--parallel=2', ...targets, '--', 'sleep', seconds]);
  const running = async () =>
    (await onHost('h1', 'ps -A -o args')).split('\n').filter((line) => line === `sleep ${seconds}`).length;
  await expect.poll(running).toBe(2);
  child.kill('SIGINT');
  const { code, stderr } = await result;
  expect([code, stderr.match(/exit 130|not run/g).sort()]).toEqual([130, ['exit 130', 'exit 130', 'not run']]);
  expect(await running()).toBe(0);
});

test('a pattern stands for the hosts of the ssh config and of short names, each in its own --cwd', async () => {
  const { envhop, env } = withHosts('h1', 'h*', 'other');
  mkdirSync(env.ENVHOP_HOME);
  writeFileSync(join(env.ENVHOP_HOME, 'config.toml'), '[names]\none = "ssh:h1"\ntwo = "ssh:h2+docker:app"\n');
  const { code, stdout } = await envhop([
    'exec',
    '--each',
    'ssh:h*',
    '--cwd',
    '/usr',
    '--',
    'sh',
    '-c',
    `${WHERE}$PWD`,
  ]);
  expect([code, sorted(stdout)]).toEqual([0, ['[ssh:h1] at:h1/usr', '[ssh:h2] at:h2/usr']]);
});

test('a pattern is followed into the containers of each host, and a host that cannot be asked is 255', async (context) => {
  needs(context, 'docker');
  const pattern = `ssh:h1*+docker:${BOX.h1.replace('1', '*1')}`;
  const { code, stdout, stderr } = await withHosts('h1', 'h1-nokey').envhop([
    'exec',
    '--each',
    pattern,
    '--',
    'sh',
    '-c',
    WHERE,
  ]);
  expect([code, stdout]).toEqual([255, `[${IN_BOX.h1}] at:${BOX.h1}\n`]);
  expect(stderr).toMatch(/^\[ssh:h1-nokey\] envhop: .*refused the key.*\n$/);
});

test.for([
  ['ssh:web*', 255, 'Nothing ran: no target matches ssh:web*.'],
  ['*:h1', 2, 'needs the kind of each hop'],
])('nothing runs anywhere when one of the patterns is %s', async ([pattern, code, message]) => {
  const result = await withHosts('h1').envhop(['exec', ...each('local', pattern), '--', 'echo', 'ran']);
  expect(result).toMatchObject({ code, stdout: '', stderr: expect.stringContaining(message) });
});

test('an agent needs a grant for what a pattern matches, and for a host that it would look into', async () => {
  const { envhop } = withHosts('h1');
  for (const pattern of ['ssh:h*', 'ssh:h*+docker:*']) {
    const result = await envhop(['exec', '--each', pattern, '--', 'echo', 'ran'], {
      env: { ENVHOP_AGENT: '/no/launcher' },
    });
    expect(result).toMatchObject({ code: 255, stdout: '', stderr: expect.stringContaining('needs a grant') });
  }
});

test('labels leave every byte as it is, however the output is cut', async () => {
  const piece = fc.array(fc.constantFrom(10, 13, 0, 0x1b, 0xe6, 0x97, 65)).map((bytes) => Buffer.from(bytes));
  const keepsBytes = async (pieces) => {
    const lines =
      Buffer.concat(pieces)
        .toString('latin1')
        .match(/[^\n]*\n|[^\n]+/g) ?? [];
    const labelled = await buffer(labelLines(pieces, '[x] ', false));
    expect(labelled.toString('latin1')).toBe(lines.map((line) => `[x] ${line.replace(/\n?$/, '\n')}`).join(''));
  };
  await fc.assert(fc.asyncProperty(fc.array(piece), keepsBytes), { seed: 1 });
});

test('on a terminal, output cannot overwrite its label', async () => {
  const forged = Buffer.from('a\r\x1b[2K[prod]\b\tb\n');
  expect(`${await buffer(labelLines([forged], '[x] ', true))}`).toBe('[x] a[prod]\tb\n');
});
