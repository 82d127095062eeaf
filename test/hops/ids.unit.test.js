import fc from 'fast-check';
import { expect, test } from 'vitest';
import { EnvhopError } from '../../src/base/error.ts';
import { HOP_KINDS } from '../../src/hops/kinds.ts';
import { matches, parsePattern } from '../../src/hops/pattern.ts';
import { parseTarget } from '../../src/hops/target.ts';

const SEEDED = { seed: 1, numRuns: 5000 };

test.for([
  ['local', 'local'],
  [' SSH:box + Docker:app ', 'ssh:box>docker:app'],
  ['ssh:me@corp.example@box:02222', 'ssh:me@corp.example@box:2222'],
  ['ssh:dev@[::1]:22', 'ssh:dev@[::1]:22'],
  ['ssh:aws/web', 'ssh:aws/web'],
  ['ssh:办公', 'ssh:办公'],
  ['ssh:gate%2bway', 'ssh:gate%2Bway'],
  ['ssh:CORP\\ann@box', 'ssh:CORP\\ann@box'],
  ['ssh:fe80::1%eth0', 'ssh:[fe80::1%eth0]'],
  ['ssh:login+slurm:4711_3+sudo:root+podman:app', 'ssh:login>slurm:4711_3>sudo:root>podman:app'],
  ['compose:shop/web:2', 'compose:shop/web:2'],
  ['devcontainer:/srv//my app/./', 'devcontainer:/srv/my%20app'],
  ['devcontainer:./~x/c%2b%2b/é', 'devcontainer:./~x/c%2B%2B/é'],
  ['k8s:shop/web/app@me@arn:aws:eks:c/1', 'k8s:shop/web/app@me@arn:aws:eks:c/1'],
  ['k8s:web@https://api', 'k8s:web@https%3A//api'],
  ['docker:a>ssh:b>ssh:c>docker:d', 'docker:a>ssh:b>ssh:c>docker:d'],
])('%j is the target %s', ([text, id]) => {
  expect(parseTarget(text).id).toBe(id);
});

test.for([
  ['', 'each hop is KIND:NAME'],
  ['box', 'each hop is KIND:NAME'],
  ['ssh:a>', 'each hop is'],
  ['local>docker:a', '"local" stands alone'],
  ['ssh:a,docker:b', 'a comma reads like a list'],
  ['docker:--privileged', 'read as an option'],
  ['ssh:me@-oProxyCommand=x', 'read as an option'],
  ['ssh:a:0', 'from 1 to 65535'],
  ['ssh:ann\\@box', 'ssh:[USER@]HOST[:PORT]'],
  ['ssh:$(id)', 'ssh:[USER@]HOST[:PORT]'],
  ['ssh:[box]', 'ssh:[USER@]HOST[:PORT]'],
  ['docker:a b', 'docker:NAME'],
  ['sudo:#0', 'sudo:USER'],
  ['compose:shop/-d', 'compose:[PROJECT/]SERVICE[:REPLICA]'],
  ['devcontainer:/srv/%2E%2E/etc', 'no ".."'],
  ['devcontainer:/a%0Ab', 'control character'],
  ['devcontainer:/100%', 'write %25'],
  ['k8s:shop/--all', 'k8s:NAMESPACE/POD'],
  ['k8s:a/b/c/d', 'k8s:NAMESPACE/POD'],
  ['slurm:1;2', 'slurm:JOBID'],
  [Array(9).fill('ssh:a').join('>'), 'at most 8 hops'],
  [`ssh:${'a'.repeat(3000)}`, 'longer than 2048'],
])('%j is refused', ([text, reason]) => {
  expect(() => parseTarget(text)).toThrow(reason);
});

test('any text is refused in one printable line, or has one spelling made of plain words', () => {
  const pieces = fc.constantFrom('ssh:', 'docker:', 'a', '1', ...'@:>+[]%-./~_* \n\x1b$;', '::1', '%2B', '%2D', '%20');
  const hops = fc.array(pieces, { maxLength: 6 }).map((parts) => parts.join(''));
  const texts = fc.oneof(
    hops,
    ...HOP_KINDS.map(({ kind }) => hops.map((text) => `${kind}:${text}`)),
    hops.map((text) => `k8s:a@${text}`),
    fc.string({ unit: 'binary' }),
  );
  fc.assert(
    fc.property(texts, (text) => {
      let parsed;
      try {
        const { id } = parseTarget(text);
        expect(id).toMatch(/^[\w.@:>[\]%/~-]+$/);
        expect(id).not.toMatch(/(^|>)(\w+:-|ssh:[^>]*@-[^@>]*(>|$))/);
        parsed = id;
      } catch (error) {
        if (!(error instanceof EnvhopError)) throw error;
        expect(error.message).not.toMatch(/\p{Cc}/u);
      }
      if (parsed) expect([parseTarget(parsed).id, parsePattern(parsed)]).toEqual([parsed, parsed]);
    }),
    SEEDED,
  );
});

test.for([
  ['ssh:h1*', 'ssh:h1', true],
  ['ssh:h1*', 'ssh:h1>docker:x', false],
  ['ssh:h1+docker:*', 'ssh:h1>docker:x', true],
  ['ssh:h1>docker:*', 'ssh:h1', false],
  ['ssh:*', 'ssh:root@h1', false],
  ['ssh:*', 'ssh:h1:22', false],
  ['ssh:*@h1:*', 'ssh:root@h1:22', true],
  ['docker:web', 'docker:web-admin', false],
  ['docker:a.b', 'docker:axb', false],
  ['*:*', 'local', false],
  ['k8s:dev/*', 'k8s:dev/web/app', true],
  ['k8s:dev/*', 'k8s:dev/web@prod', false],
  ['k8s:*@arn:eks:c/1', 'k8s:dev/web@arn:eks:c/1', true],
  ['devcontainer:~/src/*', 'devcontainer:~/src/app', true],
  [`docker:${'a*'.repeat(200)}b`, `docker:${'a'.repeat(500)}`, false],
])('the pattern %s against %s is %s', ([pattern, id, expected]) => {
  expect(matches(parsePattern(pattern), id)).toBe(expected);
});

test('a pattern that could never match is refused', () => {
  for (const text of ['*', 'ssh*', 'shh:*', 'ssh:a>*']) expect(() => parsePattern(text)).toThrow('try ssh:*');
});

test('a star matches as a regular expression would', () => {
  const word = (letters) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 7 });
  fc.assert(
    fc.property(word('ab*:'), word('ab:'), (pattern, id) => {
      expect(matches(pattern, id)).toBe(new RegExp(`^${pattern.replaceAll('*', '[^:]*')}$`).test(id));
    }),
    SEEDED,
  );
});
