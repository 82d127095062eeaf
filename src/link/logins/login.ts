import { existsSync } from 'node:fs';
import { setInterval as every, setTimeout as sleep } from 'node:timers/promises';
import { settingsFile } from '../../base/folders.ts';
import { newNonce } from '../../base/nonce.ts';
import { scriptArgv } from '../../base/script.ts';
import { plainLine } from '../../base/text.ts';
import { dropError } from '../../base/trace.ts';
import type { ConnectionUse, Explanation, SharedConnections } from '../../hops/hop.ts';
import type { Target } from '../../hops/target.ts';
import type { Waiting } from '../dial.ts';
import { noShellAnswered } from '../errors.ts';
import type { NearSide } from '../near-side.ts';
import { finish } from '../stream.ts';
import { ANSWER_MS, type Notice, type Person, type Prompter } from './person.ts';
import { QuestionFile } from './question-file.ts';
import ANSWER from './scripts/answer.sh';
import IS_SOCKET from './scripts/is-socket.sh';
import WITH_ASKPASS from './scripts/with-askpass.sh';

export interface LoginSettings {
  readonly connectSeconds: number;
  readonly person: Person;
  /** The ids of the targets whose last login in this process needed nobody. */
  readonly unattendedLogins: Set<string>;
}

export interface LoginPlan {
  readonly target: Target;
  /** Where the client runs, and the program there that passes its questions on. */
  readonly near: NearSide;
  readonly askpass: string | undefined;
  readonly use: ConnectionUse;
  readonly connections: SharedConnections;
}

const MAX_QUESTIONS = 12;
const MAX_LINES = 40;
const MAX_LINE = 2000;
const TICK_MS = 250;
/** Many servers have a banner, which is worth showing only if the login then stands still. */
const BANNER_MS = 2000;
/** Lets the client's own time-out fire first, since its message says more. */
const GRACE_MS = 2000;
/** A login that takes longer has probably waited for a tap on a phone. */
const UNATTENDED_MS = 8000;

/** One login: it carries questions and answers, shows what the server says, and decides how long to wait. */
export class Login {
  readonly nonce = newNonce();
  readonly #questionFile: QuestionFile | undefined;
  #words = () => '';
  /** How much of those the person has seen. */
  #shown = 0;
  #notices = '';
  #found: Promise<Prompter | { readonly advice: string }> | undefined;
  #prompter: Prompter | undefined;
  #questions = 0;
  #isAsking = false;
  #isOver = false;
  #saidWaiting = false;
  /** When it started, or was last answered. */
  #since = performance.now();

  constructor(
    private readonly plan: LoginPlan,
    private readonly settings: LoginSettings,
  ) {
    this.#questionFile = plan.use.use === 'keep' ? new QuestionFile(this.nonce) : undefined;
  }

  get neededPerson(): boolean {
    return this.#questions > 0 || this.#notices !== '' || !this.settings.unattendedLogins.has(this.plan.target.id);
  }

  wrap(argv: string[]): string[] {
    const { askpass } = this.plan;
    return askpass ? scriptArgv(WITH_ASKPASS, askpass, this.nonce, this.#questionFile?.path ?? '', ...argv) : argv;
  }

  /** Takes a message of askpass.sh, and returns why the login cannot go on, if it cannot. */
  async answer(message: string): Promise<Explanation | undefined> {
    const [, pid, prompt = ''] = /^(\d+|-) (.*)$/s.exec(message) ?? [];
    if (pid === '-') {
      this.#notices += `${prompt}\n`;
      await this.#tell(prompt);
      return undefined;
    }
    this.#isAsking = true;
    // Opened before the person is asked, so that the waiting program ends if envhop or the link does.
    const pipe = await this.plan.near.stream(ANSWER, [`${this.plan.askpass}.${pid}`]);
    const outcome = await this.#ask(prompt);
    pipe.stdin.end(typeof outcome === 'string' ? `${outcome}\n` : '');
    const timer = setTimeout(pipe.destroy, this.settings.connectSeconds * 1000);
    await finish(pipe).catch(dropError('passing an answer on'));
    clearTimeout(timer);
    [this.#isAsking, this.#since] = [false, performance.now()];
    return typeof outcome === 'string' ? undefined : outcome;
  }

  /** Resolves when it is no use waiting any longer. */
  async supervise({ words, signal }: Waiting): Promise<Explanation> {
    [this.#words, this.#since] = [words, performance.now()];
    signal.addEventListener('abort', () => this.#end());
    for await (const _ of every(TICK_MS, undefined, { signal })) {
      const question = this.#questionFile?.take();
      const refusal = question === undefined ? undefined : await this.answer(question);
      if (refusal) return refusal;
      if (this.#isAsking) continue;
      if (await this.#isLoggedIn()) break;
      const reason = await this.#attend(performance.now() - this.#since);
      if (reason) return reason;
    }
    this.#end();
    const { connectSeconds } = this.settings;
    await sleep(connectSeconds * 1000, undefined, { signal });
    return noShellAnswered(connectSeconds);
  }

  /** A login in which the person had a part is never tried again unasked: each try may ring their phone. */
  explain(usual: Explanation): Explanation {
    const gaveUpOnPerson = performance.now() - this.#since > this.#limitMs + GRACE_MS && this.neededPerson;
    const hadPerson = this.#questions > 0 || this.#notices !== '' || gaveUpOnPerson;
    const said = usual.mayPass && linesOf(this.#words()).length > 1 ? this.#quoted() : '';
    return { ...usual, cause: usual.cause + said, mayPass: usual.mayPass && !hadPerson };
  }

  succeeded(): void {
    const { unattendedLogins } = this.settings;
    const wasQuick = this.#questions === 0 && this.#notices === '' && performance.now() - this.#since < UNATTENDED_MS;
    if (wasQuick) unattendedLogins.add(this.plan.target.id);
    else unattendedLogins.delete(this.plan.target.id);
  }

  get #limitMs(): number {
    return Math.max(this.settings.connectSeconds, this.plan.connections.connectSeconds ?? 0) * 1000;
  }

  /** Keeps the person informed, and returns the reason to stop if there is one. */
  async #attend(waitedMs: number): Promise<Explanation | undefined> {
    if (waitedMs > BANNER_MS) await this.#tell('');
    const isLate = waitedMs > this.#limitMs + GRACE_MS;
    // Silence from a host that let envhop in by itself before means that the network is down.
    if (isLate && !this.#saidWaiting && this.neededPerson) {
      this.#saidWaiting = true;
      await this.#tell('Still waiting for the login to be approved.');
    }
    if (this.#prompter?.hasGivenUp) {
      return { cause: 'the person gave up waiting for the login', advice: 'Try again only if they say so.' };
    }
    const mayWait = this.#prompter?.tell || (this.#questions > 0 && waitedMs < ANSWER_MS);
    return isLate && !mayWait ? this.#timedOut() : undefined;
  }

  async #timedOut(): Promise<Explanation> {
    const found = await this.#found;
    const advice = found && 'advice' in found ? `If it waits for a person: ${found.advice}` : 'Check that it is up.';
    const cause = `the login did not finish within ${this.#limitMs / 1000} s${this.#quoted()}`;
    const { connections } = this.plan;
    // Behind a proxy, silence is also what a network that is down looks like.
    return { cause, advice, mayPass: !this.neededPerson || (connections.isProxied && this.#quoted() === '') };
  }

  #quoted(): string {
    const lines = linesOf(`${this.#words()}\n${this.#notices}`).slice(-5);
    return lines.length > 0 ? `. It said: "${plainLine(lines.join(' '), 1000)}"` : '';
  }

  /** The client makes its socket only once it has logged in. */
  async #isLoggedIn(): Promise<boolean> {
    const { near, use } = this.plan;
    return near.hop ? (await near.run(IS_SOCKET, [use.socket])).status === 0 : existsSync(use.socket);
  }

  async #tell(text: string): Promise<void> {
    if (linesOf(this.#words().slice(this.#shown) + text).length === 0) return;
    const found = await this.#findPerson();
    if ('tell' in found && !this.#isOver) found.tell?.(this.#noticeOf(text));
  }

  async #ask(prompt: string): Promise<string | Explanation> {
    const aboutKey = /\(yes\/no|type 'yes'/.test(prompt);
    const cause = aboutKey ? 'its host key is not known yet' : 'it asks for a password, a passphrase or a code';
    if (++this.#questions > MAX_QUESTIONS) return { cause: 'it keeps asking questions', advice: 'Try ssh by hand.' };
    const found = await this.#findPerson();
    if ('advice' in found) return { cause: cause + this.#quoted(), advice: found.advice };
    const answer = await found.ask({ ...this.#noticeOf(prompt), echo: aboutKey });
    return answer ?? { cause: `${cause}, and the person gave no answer`, advice: 'Try again only if they say so.' };
  }

  /** What the server has said since the last one comes first. */
  #noticeOf(text: string): Notice {
    const words = this.#words();
    const lines = linesOf(`${words.slice(this.#shown)}\n${text}`).slice(-MAX_LINES);
    this.#shown = words.length;
    const couldBeKept = this.plan.use.use === 'open' && !this.plan.near.hop;
    const hint = `To log in less often, set keep_connection = "10m" in ${settingsFile()}.`;
    return { target: this.plan.target.id, text: lines.join('\n'), hint: couldBeKept ? hint : undefined };
  }

  #findPerson() {
    this.#found ??= this.settings.person(this.plan.target).then((found) => {
      if ('advice' in found) return found;
      this.#prompter = found;
      if (this.#isOver) found.end();
      return found;
    });
    return this.#found;
  }

  #end(): void {
    if (!this.#isOver) this.#prompter?.end();
    this.#isOver = true;
  }
}

/** Safe to print. ssh's own remark on a host key that was just accepted is of no interest. */
const linesOf = (text: string): string[] =>
  text
    .split('\n')
    .map((line) => plainLine(line, MAX_LINE))
    .filter((line) => line !== '' && !line.startsWith('Warning: Permanently added'));
