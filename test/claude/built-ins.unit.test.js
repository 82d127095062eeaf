import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseArguments } from '../../src/agents/claude/arguments.ts';
import { Calls } from '../../src/agents/claude/built-ins/calls.ts';
import { verdictInProject } from '../../src/agents/claude/built-ins/command-verdicts.ts';
import { commandIn } from '../../src/agents/claude/built-ins/commands.ts';
import { Rules } from '../../src/agents/claude/rules.ts';
import { quote } from '../../src/base/quote.ts';
import { parseTarget } from '../../src/hops/target.ts';
import { LastFolder } from '../../src/machine/last-folder.ts';

const SITE = { cwd: '/data/app/src', root: '/data/app', home: '/home/me' };

test.for([
  ['Read(**/.env)', '.env /.env /etc/x/.ENV ~/.env ../.env/a', 'a.env .envrc'],
  ['Read(.env*)', '.envrc /srv/.env', 'env'],
  ['Read(./secrets/**)', '../secrets/a ~/code/secrets/a/b x/../secrets/.a', 'secrets.txt'],
  ['Read(/data/**)', '/data/app/data/a', '/data/app/a'],
  ['Read(//etc/*.key)', '/etc/a.key /tmp/../etc/a.key', '/srv/etc/a.key'],
  ['Read(~/.ssh)', '/home/me/.ssh/id ~/.ssh', '/srv/.ssh/id'],
  ['Read(app/(auth)/*)', '../app/(auth)/a', '../app/auth/a'],
  [`Read(/${process.cwd()}/src/a)`, 'a', 'b /src/a'],
  ['Edit(*.lock)', '', 'a.lock'],
])('%s denies reading: %s, and not: %s', ([rule, denied, free]) => {
  const rules = new Rules(parseArguments([]), { permissions: { deny: [rule] } }, { own: [], managed: [] });
  const all = `${denied} ${free}`.trim().split(' ');
  expect(all.filter((path) => rules.judgePaths('read', [path], SITE)).join(' ')).toBe(denied);
});

test.for([
  ['/data/app', 'touch /data/app/a /data/apple', 'touch PROJECT/a /data/apple'],
  ['/data/app/src', 'touch a', 'touch a'],
  ['/data/app/.git', 'touch config', 'cd PROJECT/.git && touch config'],
  ['/etc', 'touch a', 'cd /etc && touch a'],
])('in %s, `%s` is judged as `%s`', ([cwd, command, judged]) => {
  const judge = (text) => ({ decision: 'allow', text: text.replace(quote(process.cwd()), 'PROJECT') });
  expect(verdictInProject(command, { ...SITE, cwd }, judge, false).text).toBe(judged);
});

test('the command is read back from what Claude Code gives its shell prefix', () => {
  const wrapped = (text) =>
    `source /s.sh || true && { 'eval' 'x' || :; } && eval '${text.replaceAll("'", `'"'"'`)}' < /dev/null && pwd -P >| /f`;
  const texts = fc.string({ unit: fc.constantFrom(...'a \'"\\$`!\n#;&(){}é\r\t', 'eval ') });
  fc.assert(
    fc.property(texts, (text) => commandIn(wrapped(text)) === text),
    { seed: 1 },
  );
  expect(() => commandIn('touch a')).toThrow('Nothing ran');
});

test('the last folder is taken out of the output, wherever that is cut', () => {
  const printed = 'a\x1eb\n\x1e';
  const cuts = fc.uniqueArray(fc.nat(60), { maxLength: 8 }).map((list) => list.sort((a, b) => a - b));
  const property = fc.property(cuts, (at) => {
    const last = new LastFolder();
    const output = execFileSync('sh', ['-c', last.wrap(`printf '${printed}'; cd /dev`, '/')], { encoding: 'utf8' });
    const pieces = [0, ...at].map((start, index) => last.take(output.slice(start, at[index])));
    expect([pieces.join('') + last.rest, last.folder]).toEqual([printed, '/dev']);
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});

test('a shell is matched to its own call, or refused', async () => {
  const threadIn = (id) => ({ place: { target: parseTarget(id), cwd: '/' }, isIn: (target) => target.id === id });
  const [main, away, calls] = [threadIn('local'), threadIn('ssh:box'), new Calls()];
  const add = (id, thread) =>
    calls.add({ id, thread, place: thread.place, input: { command: 'ls' }, isFollowed: true });
  const [first, second] = [add('1', away), add('2', main)];
  expect(() => calls.claim('ls', main)).toThrow('cannot tell');
  expect(calls.claim('typed by the person', main)).toBeUndefined();
  await calls.start(first);
  const waiting = calls.start(second);
  expect(() => calls.claim('something else', main)).toThrow('cannot tell');
  expect(calls.claim('ls', main)).toBe(first);
  await waiting;
  expect(calls.claim('ls', main)).toBe(second);

  // Esc came while its shell was on the way.
  await calls.start(add('3', away));
  calls.end('3');
  expect(() => calls.claim('ls', main)).toThrow('cannot tell');
});
