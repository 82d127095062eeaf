import fc from 'fast-check';
import { expect, test } from 'vitest';
import { withoutRedraws } from '../../src/tools/exec/redraws.ts';

test.for([
  ['percentages', '10%\r20%\r30%\ndone\n', '30%\ndone\n'],
  ['a bar that ends in a return', '\r 1/2 [#  ] 3it/s\r 2/2 [## ] 4it/s\r', ' 2/2 [## ] 4it/s\r'],
  ['a warning that was drawn over', 'step 1\rwarning: low\rstep 2\rstep 3\n', 'warning: low\rstep 3\n'],
  ['a line that is wiped', 'step 1\r      \r\x1b[2Kstep 2\r\n', '\x1b[2Kstep 2\r\n'],
  ['a column move', 'step 1\x1b[1Gstep 2\x1b[Gstep 3', 'step 3'],
  ['several bars', 'top\na 1\nb 1\n\x1b[2Aa 2\nb 2\n', 'top\na 2\nb 2\n'],
  ['a spinner', 'wait |\b/\b-\bok\n', 'wait ok\n'],
  ['lines that end in a return alone', 'apples\rpears\r', 'apples\rpears\r'],
])('only the last state stays of %s', ([, text, shown]) => {
  expect(withoutRedraws(text)).toBe(shown);
});

test('many states that are all unlike are cut, with a mark', () => {
  const states = [...'abcdefghijkl'].map((letter) => letter.repeat(3));
  expect(withoutRedraws(states.join('\r')).split('\r')).toEqual([
    '[2 earlier states of this line left out.]',
    ...states.slice(2),
  ]);
});

test('text that redraws nothing is unchanged, whatever its line ends and colours', () => {
  const piece = fc.constantFrom('word', ' ', '12%', '日本', '\n', '\r\n', '\x1b[31m', '\t');
  const unchanged = (pieces) => withoutRedraws(pieces.join('')) === pieces.join('');
  fc.assert(fc.property(fc.array(piece), unchanged), { seed: 1 });
});
