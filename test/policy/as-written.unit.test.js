import fc from 'fast-check';
import { expect, test } from 'vitest';
import { commandsAsWritten } from '../../src/policy/shell/as-written.ts';

const textsOf = (script) => commandsAsWritten(script).map(({ text }) => text);

test.for([
  ['A=1 make "a b" >log', ['A=1 make "a b" >log']],
  ['echo é😀 && git push', ['echo é😀', 'git push']],
  ['A=$(git push)', ['git push']],
  ['cat <<END\n$(git push)\nEND', ['cat <<END', 'git push']],
  ["echo 'a; git push'", ["echo 'a; git push'"]],
  ['>file', ['>file']],
  ['if true', ['true', 'if true']],
])('%j has these commands', ([script, texts]) => expect(textsOf(script)).toEqual(texts));

test('a command is found however deep it is nested', () => {
  const wrappers = [
    (inner) => `true && ${inner}`,
    (inner) => `${inner} | cat`,
    (inner) => `( ${inner} )`,
    (inner) => `echo "$( ${inner} )"`,
    (inner) => `cat <( ${inner} )`,
    (inner) => `true >"$( ${inner} )"`,
    (inner) => `echo \${A:-$( ${inner} )}`,
    (inner) => `for a in b; do ${inner}; done`,
    (inner) => `case a in a) ${inner};; esac`,
    (inner) => `f() { ${inner}; }`,
  ];
  const nesting = fc.array(fc.constantFrom(...wrappers), { maxLength: 5 });
  const property = fc.property(fc.constantFrom('git push', 'echo `git push`'), nesting, (start, wraps) => {
    expect(textsOf(wraps.reduce((inner, wrap) => wrap(inner), start))).toContain('git push');
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
