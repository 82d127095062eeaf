// A question ends the call's round. The client asks the person and sends the call again, with the answers.
import { createHash } from 'node:crypto';
import { type InputRequiredResult, inputRequired, inputResponse } from '@modelcontextprotocol/server';
import type { Answer } from '../policy/consent.ts';
import { AnswersPending, type AskOptions } from '../threads/agent.ts';

export class AnswerNeeded extends AnswersPending {
  constructor(readonly result: InputRequiredResult) {
    super();
  }
}

const LASTING: Record<string, Answer> = { once: 'once', 'for this session': 'session', always: 'always' };

// A form with a field, because a client may accept an empty one without showing it.
const formFor = (message: string, { isYesOrNo, offer }: AskOptions) =>
  inputRequired.elicit({
    message,
    requestedSchema: {
      type: 'object',
      properties: isYesOrNo
        ? { answer: { type: 'string', title: 'Answer', enum: ['yes', 'no'], default: 'yes' } }
        : {
            allow: { type: 'string', title: 'Allow', enum: Object.keys(LASTING), default: 'once' },
            ...(offer && { offer: { type: 'boolean', title: offer.title, default: false } }),
          },
    },
  });

/** An answer belongs to the very words that it was given to. */
const keyOf = (question: string): string => createHash('sha256').update(question).digest('hex').slice(0, 16);

export async function elicit(
  questions: readonly string[],
  responses: Record<string, unknown> | undefined,
  options: AskOptions = {},
): Promise<(Answer | undefined)[]> {
  return questions.map((question) => {
    const response = inputResponse(responses, keyOf(question));
    if (response.kind !== 'elicit') {
      const inputRequests = Object.fromEntries(questions.map((one) => [keyOf(one), formFor(one, options)]));
      throw new AnswerNeeded(inputRequired({ inputRequests }));
    }
    if (response.action === 'decline' && !options.needsChosenNo) return 'no';
    if (response.action !== 'accept') return undefined;
    if (options.isYesOrNo) return response.content?.answer === 'no' ? 'no' : 'once';
    const answer = Object.entries(LASTING).find(([choice]) => choice === response.content?.allow)?.[1] ?? 'once';
    if (response.content?.offer === true) options.offer?.accept(answer);
    return answer;
  });
}
