// An envhop with no way to ask leaves a socket in `logins/`, through which `envhop login` lends it a terminal.
// Each line from envhop is a JSON `DeskMessage`; each line back is an answer, as a JSON string or null.
import { once } from 'node:events';
import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { messageOf } from '../../base/error.ts';
import { socketFolder, stateFolder } from '../../base/folders.ts';
import type { Target } from '../../hops/target.ts';
import { newNonce } from '../dial.ts';
import type { Interview, Person, Question } from './person.ts';

export type DeskMessage = { readonly question: Question } | { readonly target: string; readonly problem?: string };

/** The last part is the version of the messages. */
export const desksFolder = (): string => join(stateFolder(), 'logins', '1');

const ADVICE =
  'The person can answer by running `envhop login` in a terminal of their own. Ask them to, then try again.';

export class Desk {
  readonly #waiting = new Map<string, Target>();
  #listening: Promise<void> | undefined;
  #visit: { readonly target: string; readonly interview: Interview } | undefined;

  constructor(private readonly connect: (target: Target) => Promise<unknown>) {}

  readonly person: Person = async (target) => {
    if (this.#visit && `${this.#visit.target}>`.startsWith(`${target.id}>`)) return this.#visit.interview;
    this.#waiting.set(target.id, target);
    this.#listening ??= this.#listen();
    return this.#listening.then(
      () => ({ advice: ADVICE }),
      () => ({ advice: 'Set it up so that ssh asks nothing.' }),
    );
  };

  async #listen(): Promise<void> {
    const name = newNonce().slice(0, 8);
    const [socket, sign] = [join(socketFolder(), name), join(desksFolder(), name)];
    let visits = Promise.resolve();
    const server = createServer((visitor) => {
      visitor.on('error', () => visitor.destroy());
      visits = visits.then(() => this.#serve(visitor));
    });
    await once(server.listen(socket).unref(), 'listening');
    mkdirSync(desksFolder(), { recursive: true, mode: 0o700 });
    symlinkSync(socket, sign);
    process.once('exit', () => rmSync(sign, { force: true }));
  }

  async #serve(visitor: Socket): Promise<void> {
    const say = (message: DeskMessage) => visitor.write(`${JSON.stringify(message)}\n`);
    const lines = createInterface(visitor)[Symbol.asyncIterator]();
    const ask = async (question: Question) => {
      if (!visitor.writable) return undefined;
      say({ question });
      const answer: unknown = await lines
        .next()
        .then(({ value }) => JSON.parse(value))
        .catch(() => {});
      return typeof answer === 'string' ? answer : undefined;
    };
    for (const target of [...this.#waiting.values()]) {
      this.#visit = { target: target.id, interview: { ask, end() {} } };
      const problem = await this.connect(target).then(() => undefined, messageOf);
      if (problem === undefined) this.#waiting.delete(target.id);
      say({ target: target.id, problem });
    }
    this.#visit = undefined;
    visitor.end();
  }
}
