import { buffer } from 'node:stream/consumers';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { labelLines } from '../../src/cli/label-lines.ts';
import { BOX, IN_BOX, inContainer, needs, newAlias, WHERE } from '../support/hosts.js';
import { newPerson } from '../support/world.js';

const each = (...ids) => ids.flatMap((id) => ['--each', id]);
const sorted = (text) => text.trimEnd().split('\n').sort();

test('each line is labelled, each target runs once, and the worst exit code wins', async (context) => {
  needs(context, 'docker');
  const targets = each('ssh:h1', IN_BOX.h1, 'local', 'ssh:h1>docker:missing', 'SSH:h1');
  const script = `${WHERE}; cat; printf unfinished >&2; [ "$LAB_HOST" != h1 ] || exit 3`;
  const { stdout, stderr, code } = await newPerson().envhop(['exec', ...targets, '--', 'sh', '-c', script]);
  expect(sorted(stdout)).toEqual(['[local] at:local', `[${IN_BOX.h1}] at:${BOX.h1}`, '[ssh:h1] at:h1']);
  expect(sorted(stderr)).toEqual([
    '[local] unfinished',
    `[${IN_BOX.h1}] unfinished`,
    expect.stringMatching(/^\[ssh:h1>docker:missing\] envhop: .*no such container/),
    '[ssh:h1] envhop: exit 3',
    '[ssh:h1] unfinished',
  ]);
  expect(code).toBe(255);
});

test('no more run at once than --parallel allows, and Ctrl-C ends those and starts no other', async (context) => {
  needs(context, 'docker');
  const targets = each(IN_BOX.h1, `docker:${BOX.h1}`, `ssh:${newAlias('h1')}>docker:${BOX.h1}`);
  const { child, result } = newPerson().start(['envhop', 'exec', '--parallel=2', ...targets, '--', 'sleep', '6543']);
  const running = async () => (await inContainer('h1', BOX.h1, 'ps')).match(/sleep 6543/g)?.length ?? 0;
  await expect.poll(running).toBe(2);
  child.kill('SIGINT');
  const { code, stderr } = await result;
  expect([code, stderr.match(/exit 130|not run/g).sort()]).toEqual([130, ['exit 130', 'exit 130', 'not run']]);
  expect(await running()).toBe(0);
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
