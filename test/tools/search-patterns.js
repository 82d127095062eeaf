// Random patterns in ripgrep's syntax, and lines to try them on.
import fc from 'fast-check';

const PIECES = [
  'foo',
  'Foo',
  'a',
  'b',
  'K',
  's',
  'é',
  'É',
  'ſ',
  '日',
  '😀',
  '7',
  '٣',
  '_',
  ' ',
  '\t',
  '\u00a0',
  ...'-.]^\\(\r',
];

const lines = fc.sample(fc.array(fc.constantFrom(...PIECES), { maxLength: 5 }), { seed: 1, numRuns: 150 });

export const LINES = Buffer.concat([
  Buffer.from(`a\tb\nFoo\nfoo(\n${lines.map((line) => `${line.join('')}\n`).join('')}`),
  Buffer.from('caf\xe9 foo\n', 'latin1'),
]);

const words = (text) => fc.constantFrom(...text.trim().split(/\s+/));

const member = words(
  String.raw`a b k S a-f A-Z é à-ÿ 日 \d \w \W \s \] \\ \- . \^ \t \p{Lu} [:alpha:] [:^punct:] [^a]`,
);

const bracket = fc
  .tuple(
    fc.constantFrom('[', '[', '[^', '[]', '[^-'),
    fc.array(member, { minLength: 1, maxLength: 3 }),
    fc.constantFrom(']', ']', ']', '-]', '&&[^b]]', '--a]'),
  )
  .map(([start, members, end]) => start + members.join('') + end);

const character = words(
  String.raw`foo F a b k s é É 日 😀 7 _ - \. \( \\ \^ ] . . \d \D \w \W \s \S \t \r \x46 \x{e9} \u00c9 \pL \p{Lu} \P{Ll} \p{Han}`,
);

const { choice } = fc.letrec((tie) => ({
  atom: fc.oneof(
    { maxDepth: 2 },
    { weight: 4, arbitrary: character },
    { weight: 2, arbitrary: bracket },
    {
      weight: 1,
      arbitrary: fc.tuple(words('( (?: (?i: (?-i:'), tie('choice')).map(([start, inner]) => `${start}${inner})`),
    },
  ),
  repeated: fc
    .tuple(tie('atom'), fc.constantFrom('', '', '', '', '*', '+', '?', '*?', '{2}', '{0,2}', '{2,}'))
    .map((parts) => parts.join('')),
  sequence: fc
    .tuple(
      fc.constantFrom('', '', '', '^', '\\b'),
      fc.array(tie('repeated'), { minLength: 1, maxLength: 3 }),
      fc.constantFrom('', '', '', '$', '\\b'),
    )
    .map((parts) => parts.flat().join('')),
  choice: fc.array(tie('sequence'), { minLength: 1, maxLength: 2 }).map((parts) => parts.join('|')),
}));

export const patterns = fc.tuple(fc.constantFrom('', '', '(?i)'), choice).map((parts) => parts.join(''));
