// A question ends its request. The mod finds the answer and sends the request again, so envhop never waits for a mod
// that has been interrupted.
import type { Answer } from '../../../policy/consent.ts';
import { AnswersPending, type Ask } from '../../../threads/agent.ts';
import { type Question, type Verdict, verdictSchema } from './protocol.ts';

export class OpenQuestion extends AnswersPending {
  constructor(readonly question: Question) {
    super();
  }
}

const YES_OR_NO: Record<string, Answer> = { Yes: 'once', No: 'no' };
const HOW_LONG: Record<string, Answer> = {
  'Yes, once': 'once',
  'Yes, for this session': 'session',
  'Yes, always': 'always',
  No: 'no',
};

/** Each method throws an `OpenQuestion` until its answer is there. */
export class Questions {
  /** Absent if nobody is at the terminal. */
  readonly ask: Ask | undefined;

  constructor(
    private readonly answers: Record<string, unknown>,
    isInteractive: boolean,
  ) {
    const ask: Ask = async (questions, { isYesOrNo } = {}) => {
      const choices = isYesOrNo ? YES_OR_NO : HOW_LONG;
      return questions.map((text) => {
        const chosen = this.choose('envhop', text, Object.keys(choices));
        return Object.entries(choices).find(([label]) => label === chosen)?.[1] ?? 'no';
      });
    };
    this.ask = isInteractive ? ask : undefined;
  }

  /** What Claude Code would decide about this call, on this machine. */
  verdictOn(tool: string, input: Record<string, unknown>): Verdict {
    return verdictSchema.parse(this.#answerTo({ tool, input }));
  }

  /** Returns one of `options`, or what the person typed instead, or nothing after Esc. */
  choose(header: string, text: string, options: readonly string[]): string | undefined {
    const answer = this.#answerTo({ text, header, options });
    return typeof answer === 'string' ? answer : undefined;
  }

  #answerTo(question: Question): unknown {
    const answer = this.answers[JSON.stringify(question)];
    if (answer === undefined) throw new OpenQuestion(question);
    return answer;
  }
}
