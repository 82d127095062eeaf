import { plainLine } from '../../base/text.ts';
import type { Explanation } from '../../hops/hop.ts';
import type { Target } from '../../hops/target.ts';
import { newNonce } from '../dial.ts';
import type { Link } from '../link.ts';
import { openAnswerPipe, withAskpass } from './askpass.ts';
import type { Interview, Person } from './person.ts';

const MAX_QUESTIONS = 12;
const MAX_LINES = 8;

/** Carries the questions of one connection to the person, and their answers back. */
export class Login {
  readonly nonce = newNonce();
  #interview: Interview | undefined;
  #questions = 0;

  constructor(
    private readonly target: Target,
    /** Where the client runs. */
    private readonly near: Link,
    private readonly askpass: string,
    private readonly person: Person,
  ) {}

  wrap(argv: readonly string[]): string[] {
    return withAskpass(this.askpass, this.nonce, argv);
  }

  /** Returns why the login cannot go on, if it cannot. */
  async answer(message: string): Promise<Explanation | undefined> {
    const [, pid = '', prompt = ''] = /^(\d+) (.*)$/s.exec(message) ?? [];
    const send = await openAnswerPipe(this.near, `${this.askpass}.${pid}`);
    const outcome = await this.#ask(prompt);
    await send(typeof outcome === 'string' ? outcome : undefined);
    return typeof outcome === 'string' ? undefined : outcome;
  }

  end(): void {
    this.#interview?.end();
  }

  async #ask(prompt: string): Promise<string | Explanation> {
    const aboutKey = /\(yes\/no|type 'yes'/.test(prompt);
    const cause = aboutKey ? 'its host key is not known yet' : 'it asks for a password, a passphrase or a code';
    if (++this.#questions > MAX_QUESTIONS) return { cause: 'it keeps asking questions', advice: 'Try ssh by hand.' };
    const found = this.#interview ?? (await this.person(this.target));
    if ('advice' in found) return { cause, advice: found.advice };
    this.#interview = found;
    const lines = prompt.split('\n').map((line) => plainLine(line));
    const text = lines.filter(Boolean).slice(-MAX_LINES).join('\n');
    const answer = await found.ask({ target: this.target.id, text, echo: aboutKey });
    return answer ?? { cause: `${cause}, and the person gave no answer`, advice: 'Try again only if they say so.' };
  }
}
