import { randomInt } from 'node:crypto';
import { EnvhopError, hasCode } from '../../base/error.ts';
import { visibleLine } from '../../base/visible.ts';
import { type CommandEnvironment, KEPT_HEAD_BYTES } from '../../machine/jobs.ts';
import { type Context, pathIn } from '../tool.ts';
import { Session, type Waiting } from './session.ts';

export interface Command extends CommandEnvironment {
  readonly cmd: string;
  /** What `envhop jobs` shows. */
  readonly label: string;
  readonly workdir?: string;
  readonly tty?: boolean;
  readonly detach?: boolean;
}

const MAX_SESSIONS = 1000;
const MAX_COMMAND = 1e6;
/** Long outputs stay readable until those after them take this much room. A spool may be memory. */
const KEPT_BYTES = 32e6;

/** Nobody is there to turn a page or to read colours. */
export const UNATTENDED = {
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  GH_PAGER: 'cat',
  MANPAGER: 'cat',
  NO_COLOR: '1',
  TERM: 'dumb',
};

export function refuseLongCommand(cmd: string): void {
  if (Buffer.byteLength(cmd) > MAX_COMMAND)
    throw new EnvhopError('over-limit', 'The command is over 1 MB. Write it to a file.');
}

/** The commands whose end has not been reported yet. */
export class Sessions {
  readonly #open = new Map<number, Session>();
  readonly #kept: Session[] = [];
  /** Commands that are on their way count against the limit too. */
  #starting = 0;

  find(id: number): Session {
    const session = this.#open.get(id);
    if (session) return session;
    throw new EnvhopError(
      'not-found',
      `There is no session ${id}: its end has been reported, or envhop was restarted. \`envhop jobs\` lists what still runs.`,
    );
  }

  has({ id }: Session): boolean {
    return this.#open.has(id);
  }

  runningIn(targetId: string): Session[] {
    return [...this.#open.values()].filter(({ target, job }) => target.id === targetId && job.state.exit === undefined);
  }

  async start(command: Command, context: Context): Promise<Session> {
    const { cmd, label, workdir, tty = false, detach, masked, owner } = command;
    refuseLongCommand(cmd);
    const { machine, signal } = context;
    const cwd = workdir ? pathIn(context, workdir) : context.cwd;
    const env = { ...UNATTENDED, ...command.env };
    const spec = { shellCommand: cmd, cwd, label, env, masked, owner, terminal: tty, detached: detach };
    this.#makeRoom();
    this.#starting++;
    const job = await machine.startJob(spec, signal).catch((error: unknown) => {
      this.#starting--;
      throw error;
    });
    this.#starting--;
    let id: number;
    // Not a counter: after a restart, an id from before must not name another command.
    do id = randomInt(10_000, 100_000);
    while (this.#open.has(id));
    const session = new Session(id, machine, job, tty, visibleLine(label, 200));
    this.#open.set(id, session);
    return session;
  }

  /** Returns a result's text: the state on its first line, then the output. */
  async report(session: Session, waiting: Waiting): Promise<string> {
    const { exit, text } = await session.follow(waiting).catch((error: unknown) => {
      if (hasCode(error, 'job-lost')) this.retire(session);
      throw error;
    });
    if (exit !== undefined) this.retire(session);
    const state = exit === undefined ? `running, session_id ${session.id}` : `exit ${exit}`;
    return [state, session.job.remark, await session.hint(exit, text), text].filter(Boolean).join('\n');
  }

  /** A detached command goes on, since a client also cancels a call that only took too long. */
  async cancel(session: Session): Promise<void> {
    if (await session.endUnlessDetached()) this.retire(session);
  }

  /** For a command whose end has been reported. */
  retire(session: Session): void {
    if (!this.#open.delete(session.id)) return;
    if (session.cut) this.#kept.push(session);
    else session.job.release();
    const sizeOf = ({ shown }: Session) => Math.min(shown, 2 * KEPT_HEAD_BYTES);
    while (this.#kept.reduce((sum, kept) => sum + sizeOf(kept), 0) > KEPT_BYTES) {
      this.#kept.shift()?.job.release();
    }
  }

  #makeRoom(): void {
    if (this.#open.size + this.#starting < MAX_SESSIONS) return;
    const ended = [...this.#open.values()].find(({ job }) => job.state.exit !== undefined);
    if (!ended)
      throw new EnvhopError(
        'over-limit',
        `Nothing ran: ${MAX_SESSIONS} commands are running, which is the limit. End some.`,
      );
    this.retire(ended);
  }
}
