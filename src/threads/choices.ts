import pLimit from 'p-limit';
import type { Answer } from '../policy/consent.ts';
import type { Ask } from './agent.ts';

const LASTING: Record<string, Answer> = {
  'Allow once': 'once',
  'Allow for this session': 'session',
  'Always allow': 'always',
  No: 'no',
};
const YES_OR_NO: Record<string, Answer> = { Yes: 'once', No: 'no' };

/** A screen has room for one list. */
const oneAtATime = pLimit(1);

/** Asks through a screen that can show a list to choose from. To close the list is to say no. */
export function askByChoice(choose: (question: string, choices: string[]) => Promise<string | undefined>): Ask {
  return (questions, { isYesOrNo } = {}) => {
    const answers = isYesOrNo ? YES_OR_NO : LASTING;
    return oneAtATime.map(
      questions,
      async (question) => answers[(await choose(question, Object.keys(answers))) ?? 'No'],
    );
  };
}
