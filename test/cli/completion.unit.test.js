import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { OWN_FLAGS } from '../../src/agents/codex/launch/arguments.ts';
import { readLine, replacementFor } from '../../src/cli/completion/bash-line.ts';
import { offersFor } from '../../src/cli/completion/offers.ts';
import { createProgram } from '../../src/cli/program.ts';

const offers = async (line) => (await offersFor(createProgram(), line.split(' '))).offers;

test.for([
  ['s', ['status', 'switch', 'shell', 'ssh-config', 'ssh-proxy', 'sandbox', 'sessions']],
  ['help wo', ['worker']],
  ['sandbox r', ['run', 'resume', 'rm']],
  ['jobs --', ['--all', '--json', '--help']],
  ['jobs tail --', ['--follow', '--bytes', '--on', '--help']],
  ['cp --', ['--quiet', '--json', '--help']],
  ['worker new api --runner co', ['codex', 'codex-cloud']],
  ['codex --model x --runtime=s', ['--runtime=shell']],
  ['exec local -- ls --', []],
  ['exec --cwd ', []],
  ['nothing --', ['--version', '--help']],
])('%j offers what is declared: %j', async ([line, expected]) => {
  expect(await offers(line)).toEqual(expected);
});

test("the flags that are declared for Codex are those that its parser takes for envhop's", async () => {
  expect(await offers('codex --')).toEqual([...OWN_FLAGS, '--help']);
});

test('bash reads back any name that is completed, however the word was begun', () => {
  const name = fc.string({ unit: fc.constantFrom(...`ab ~'"\\$\`!*?;&|<>(){}[]#=:é`), minLength: 1 });
  const begun = fc.constantFrom(['', ''], ['ssh:h:', ''], ['a\\ b:', ''], ["'", "'"], ['x:"', '"']);
  const cases = fc.sample(fc.tuple(name, begun), { seed: 1, numRuns: 300 }).map(([rest, [start, end]]) => {
    const offer = readLine(start).words[0] + rest;
    return { offer, word: start + replacementFor(offer, `envhop cp ${start}typed`, 'typed') + end };
  });
  const line = cases.map(({ word }) => word).join(' ');
  const wanted = cases.map(({ offer }) => offer);
  expect(readLine(line).words).toEqual(wanted);
  expect(execFileSync('bash', ['-c', `printf '%s\\n' ${line}`], { encoding: 'utf8' })).toBe(`${wanted.join('\n')}\n`);
});
