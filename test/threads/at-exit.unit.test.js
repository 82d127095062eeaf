import { expect, test } from 'vitest';
import { parseChoice } from '../../src/threads/jobs/at-exit.ts';

test.for([
  ['', [1, 2, 3]],
  [' Yes\r', [1, 2, 3]],
  ['N', []],
  ['3,1', [3, 1]],
  [' 2 , 2 ', [2]],
  ['0', undefined],
  ['1 4', undefined],
  ['1-3', undefined],
  [',', undefined],
  ['nope', undefined],
])('the answer %j about three jobs keeps %j', ([answer, kept]) => {
  expect(parseChoice(answer, 3)).toEqual(kept && new Set(kept));
});
