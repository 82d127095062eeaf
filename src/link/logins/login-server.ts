// An envhop with no way to ask leaves a socket in `logins/`, through which `envhop login` lends it a terminal.
import { once } from 'node:events';
import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import pLimit from 'p-limit';
import { messageOf } from '../../base/error.ts';
import { socketFolder } from '../../base/folders.ts';
import { newNonce } from '../../base/nonce.ts';
import { dropError, traceDropped } from '../../base/trace.ts';
import type { Target } from '../../hops/target.ts';
import { type LoginMessage, loginsFolder } from './login-messages.ts';
import type { Person, Prompter } from './person.ts';

const ADVICE =
  'The person can answer by running `envhop login` in a terminal of their own. Ask them to, then try again.';

export class LoginServer {
  readonly #waiting = new Map<string, Target>();
  #listening: Promise<void> | undefined;
  #current: { readonly target: string; readonly prompter: Prompter } | undefined;

  constructor(private readonly connect: (target: Target) => Promise<unknown>) {}

  readonly person: Person = async (target) => {
    if (this.#current && `${this.#current.target}>`.startsWith(`${target.id}>`)) return this.#current.prompter;
    this.#waiting.set(target.id, target);
    this.#listening ??= this.#listen();
    try {
      await this.#listening;
      return { advice: ADVICE };
    } catch (error) {
      traceDropped('listening for envhop login', error);
      return { advice: 'Set it up so that ssh asks nothing.' };
    }
  };

  async #listen(): Promise<void> {
    const name = newNonce().slice(0, 8);
    const [socket, shortcut] = [join(socketFolder(), name), join(loginsFolder(), name)];
    const turns = pLimit(1);
    const server = createServer((client) => {
      client.on('error', dropError('talking to envhop login'));
      void turns(() => this.#serve(client));
    });
    await once(server.listen(socket).unref(), 'listening');
    mkdirSync(loginsFolder(), { recursive: true, mode: 0o700 });
    symlinkSync(socket, shortcut);
    process.once('exit', () => rmSync(shortcut, { force: true }));
  }

  async #serve(client: Socket): Promise<void> {
    const say = (message: LoginMessage) => void client.write(`${JSON.stringify(message)}\n`);
    const lines = createInterface(client)[Symbol.asyncIterator]();
    const prompter: Prompter = {
      async ask(question) {
        if (!client.writable) return undefined;
        say({ question });
        const answer: unknown = await lines
          .next()
          .then(({ value }) => JSON.parse(value))
          .catch(dropError('reading an answer from envhop login'));
        return typeof answer === 'string' ? answer : undefined;
      },
      tell: (notice) => say({ notice }),
      get hasGivenUp() {
        return !client.writable;
      },
      end() {},
    };
    for (const target of [...this.#waiting.values()]) {
      this.#current = { target: target.id, prompter };
      const problem = await this.connect(target).then(() => undefined, messageOf);
      if (problem === undefined) this.#waiting.delete(target.id);
      say({ target: target.id, problem });
    }
    this.#current = undefined;
    client.end();
  }
}
