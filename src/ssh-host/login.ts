// A host on the way may ask for a password or a code. The ssh client asks the person, as it would for that host itself.
import type { AuthContext, KeyboardAuthContext } from 'ssh2';
import type { Notice, Person, Question } from '../machine/machines.ts';

const TOO_LATE = {
  advice: 'It allows no more sessions on one login. End one, or start another ssh.',
};

export class ClientLogin {
  /** The id of a target that has asked something which the client has not been able to show. */
  unasked: string | undefined;
  readonly #question = pending<void>();
  readonly #keyboard = pending<KeyboardAuthContext>();
  #isOver = false;
  #hasHinted = false;

  constructor(private readonly say: (message: string) => void) {}

  readonly person: Person = async () =>
    this.#isOver
      ? TOO_LATE
      : { ask: (question) => this.#ask(question), tell: (notice) => this.say(this.#worded(notice, 'says')), end() {} };

  /** Lets the client in once `entered` has resolved. It needs no key: it is this process's parent. */
  async authenticate(attempt: AuthContext, entered: Promise<unknown>): Promise<void> {
    if (attempt.method === 'keyboard-interactive') this.#keyboard.resolve(attempt);
    else if (await Promise.race([entered.then(() => false), this.#question.promise.then(() => true)])) {
      return attempt.reject(['keyboard-interactive']);
    }
    await entered;
    this.#isOver = true;
    attempt.accept();
  }

  async #ask(question: Question): Promise<string | undefined> {
    this.unasked = question.target;
    this.#question.resolve();
    const keyboard = await this.#keyboard.promise;
    this.unasked = undefined;
    const prompt = { prompt: `${this.#worded(question, 'asks')} `, echo: question.echo };
    return new Promise((resolve) => {
      // ssh2 passes an error in place of the answers if the client gives up.
      keyboard.prompt(prompt, (answers: unknown) => resolve(Array.isArray(answers) ? answers[0] : undefined));
    });
  }

  #worded({ target, text, hint }: Notice, verb: string): string {
    if (hint && !this.#hasHinted) this.say(hint);
    this.#hasHinted ||= hint !== undefined;
    return `${target} ${verb}: ${text}`;
  }
}

function pending<Value>() {
  let resolve!: (value: Value) => void;
  const promise = new Promise<Value>((settle) => {
    resolve = settle;
  });
  return { promise, resolve };
}
