import { expect, test } from 'vitest';
import { Examples, stepsOf } from './markdown.js';

test('every block and quotation becomes a step, also one that cannot be followed', () => {
  const blocks = ['```console\n$ ls\na\n$ true\n```', '> Fix\n> it.', '## Two', '```toml\n# a.toml\n```'];
  const unusual = ['  ```sh\n  make\n  ```', '```console\nno prompt\n```', '~~~toml\nkey = 1\n~~~'];
  expect(stepsOf(['# One', ...blocks, ...unusual].join('\n\n'))).toMatchObject([
    { heading: 'One', kind: 'command', text: 'ls', lines: ['a'] },
    { heading: 'One', kind: 'command', text: 'true', lines: [] },
    { heading: 'One', kind: 'prompt', text: 'Fix it.' },
    { heading: 'Two', kind: 'file', path: 'a.toml' },
    ...unusual.map(() => ({ heading: 'Two', kind: 'other' })),
  ]);
});

test('output must have the lines of the guide in order, and an id keeps the value that it first had', () => {
  const examples = new Examples({ '/home/me': '/home/ann' });
  const screen = 'Sent 3 files to /home/ann\nmore\njob 0badc0de took\n1m12s\n';
  expect(examples.firstMissing(['Sent 4 files'], screen)).toBe('Sent 4 files');
  expect(examples.firstMissing(['job …', 'Sent …'], screen)).toBe('Sent …');
  expect(examples.firstMissing(['Sent … to /home/me', 'job 3fa1c09b took 2s'], screen)).toBeUndefined();
  expect(examples.fillIn('end 3fa1c09b')).toBe('end 0badc0de');
  expect(examples.firstMissing(['job 3fa1c09b'], 'job 12345abc')).toBe('job 3fa1c09b');
});
