import fc from 'fast-check';
import { expect, test } from 'vitest';
import { folderNames } from '../../src/cli/run/each.ts';
import { harmlessOutput } from '../../src/cli/run/harmless-output.ts';
import { parseArtifactPattern } from '../../src/workspace/artifacts/patterns.ts';
import { toBytes } from '../../src/workspace/paths.ts';

test.for([
  ['plots/*.png', '', ['plots/a.png', 'plots/é\n.png', 'plots/d.png/x'], ['plots/d/a.png', 'plots/.a.png', 'a.png']],
  ['**/*.{xml,json}', '', ['a.xml', 'x/y/b.json'], ['.venv/a.xml', 'a.txt']],
  ['./dist/', 'web', ['web/dist', 'web/dist/.x/y'], ['dist/a', 'web/distant']],
  ['../logs/?.log', 'web', ['logs/1.log'], ['web/logs/1.log', 'logs/12.log']],
  ['*.png', 'app/[id]', ['app/[id]/a.png'], ['app/i/a.png']],
  ['fig (1|2)*', '', ['fig (1|2).png'], ['fig 1.png']],
  ['[!a].txt', '', ['b.txt'], ['a.txt']],
  ['\\[x\\].txt', '', ['[x].txt'], ['x.txt']],
  ['.', 'é', ['é/a'], ['a']],
])('the artifact %j, from %j', ([text, from, yes, no]) => {
  const { matches } = parseArtifactPattern(text, from);
  expect([...yes, ...no].filter((path) => matches(toBytes(path)))).toEqual(yes);
});

test.for(['', '/etc/passwd', '~/x', '../../x', '*/../../x', '!a', '../.git/hooks/*', '*a'.repeat(9)])(
  'the artifact %j is refused',
  (text) => expect(() => parseArtifactPattern(text, 'sub')).toThrow(/^The artifact/),
);

test('no pattern that is accepted starts outside the project', () => {
  const text = fc.string({ unit: fc.constantFrom('..', '.', '/', '*', 'a', '\\', '{', ',', '}', '[', ']') });
  const check = (typed) => {
    try {
      const { base, matches } = parseArtifactPattern(typed, 'sub');
      matches('sub/a');
      return !/^\/|(^|\/)\.\.?(\/|$)/.test(base);
    } catch (error) {
      return error.code === 'invalid-input';
    }
  };
  fc.assert(fc.property(text, check), { seed: 1, numRuns: 2000 });
});

function shown(...pieces) {
  const filter = harmlessOutput();
  return pieces.map((piece) => filter.next(Buffer.from(piece))).join('') + filter.end();
}

test('a terminal gets colours and progress bars, however the output is cut', () => {
  const text = '\x1b[1;31mrouge é\x1b[0m\r 50%\x1b[K\x1b[A\tend\n';
  const bytes = Buffer.from(text);
  for (let at = 0; at < bytes.length; at++)
    expect(shown(bytes.subarray(0, at), bytes.subarray(at))).toBe(`${text}\x1b[0m`);
  expect(shown('a\x1b]52;c;eA==\x07b\x1b[2J\x1b[6n\x1bc\x9b')).toBe('ab\n');
});

test('no other control sequence reaches a terminal', () => {
  const unit = fc.constantFrom('\x1b', '[', ']', '2', 'J', 'm', 'P', '\x07', '\x9b', '\0', '\\', '\r', '?');
  const pieces = fc.array(fc.string({ unit }));
  const allowed = new RegExp(`${'\x1b'}\\[\\d*m|[\\r\\n]`, 'g');
  fc.assert(
    fc.property(pieces, (some) => !/\p{Cc}/u.test(shown(...some).replace(allowed, ''))),
    { seed: 1, numRuns: 2000 },
  );
});

test("each target's folder has a plain name of its own", () => {
  const ids = ['ssh:a>docker:b', 'k8s:x/y', 'k8s:x-y', 'k8s:X-y', 'devcontainer:../..'];
  const names = ['ssh-a+docker-b', 'k8s-x-y', 'k8s-x-y-2', 'k8s-X-y-3', 'devcontainer-..-..'];
  expect(folderNames(ids.map((id) => ({ id })))).toEqual(names);
});
