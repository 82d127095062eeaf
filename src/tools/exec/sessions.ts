import { randomInt } from 'node:crypto';
import { EnvhopError } from '../../base/error.ts';
import { plainLine } from '../../base/text.ts';
import { JobLostError } from '../../machine/sh/jobs/job.ts';
import { HEAD_BYTES } from '../../machine/sh/jobs/runner.ts';
import { shellArgv } from '../../machine/sh/jobs/spec.ts';
import { type Context, pathIn } from '../tool.ts';
import { Session, type Waiting } from './session.ts';

export interface Command {
  readonly cmd: string;
  /** What `envhop jobs` shows. */
  readonly label: string;
  readonly workdir?: string;
  readonly tty?: boolean;
  readonly detach?: boolean;
  readonly env: Readonly<Record<string, string>>;
}

const MAX_SESSIONS = 1000;
const MAX_COMMAND = 1e6;
/** Long outputs stay readable until those after them take this much room. A spool may be memory. */
const KEPT_BYTES = 32e6;

/** Nobody is there to turn a page or to read colours. */
const UNATTENDED = { PAGER: 'cat', GIT_PAGER: 'cat', NO_COLOR: '1', TERM: 'dumb' };

/** The commands whose end has not been reported yet. */
export class Sessions {
  readonly #open = new Map<number, Session>();
  readonly #kept: Session[] = [];

  find(id: number): Session {
    const session = this.#open.get(id);
    if (session) return session;
    throw new EnvhopError(
      `There is no session ${id}: its end has been reported, or envhop was restarted. \`envhop jobs\` lists what still runs.`,
    );
  }

  runningIn(targetId: string): Session[] {
    return [...this.#open.values()].filter(({ target, job }) => target.id === targetId && job.state.exit === undefined);
  }

  async start({ cmd, label, workdir, tty = false, detach, env }: Command, context: Context): Promise<Session> {
    if (Buffer.byteLength(cmd) > MAX_COMMAND) throw new EnvhopError('The command is over 1 MB. Write it to a file.');
    this.#makeRoom();
    const { machine, signal } = context;
    const argv = shellArgv((await machine.open()).facts.shell, cmd);
    const cwd = workdir ? pathIn(context, workdir) : context.cwd;
    const spec = { argv, cwd, label, env: { ...UNATTENDED, ...env }, terminal: tty, detached: detach };
    const job = await machine.startJob(spec, signal);
    let id: number;
    // Not a counter: after a restart, an id from before must not name another command.
    do id = randomInt(10_000, 100_000);
    while (this.#open.has(id));
    const session = new Session(id, machine.target, job, tty, plainLine(label, 200));
    this.#open.set(id, session);
    return session;
  }

  /** Returns a result's text: the state on its first line, then the output. */
  async report(session: Session, waiting: Waiting): Promise<string> {
    const { exit, text } = await session.follow(waiting).catch((error: unknown) => {
      if (error instanceof JobLostError) this.#retire(session);
      throw error;
    });
    if (exit !== undefined) this.#retire(session);
    const state = exit === undefined ? `running, session_id ${session.id}` : `exit ${exit}`;
    return [state, session.job.remark, text].filter(Boolean).join('\n');
  }

  async cancel(session: Session): Promise<void> {
    await session.end();
    this.#retire(session);
  }

  #retire(session: Session): void {
    if (!this.#open.delete(session.id)) return;
    if (session.cut) this.#kept.push(session);
    else session.job.site.release(session.job);
    const sizeOf = ({ shown }: Session) => Math.min(shown, 2 * HEAD_BYTES);
    while (this.#kept.reduce((sum, kept) => sum + sizeOf(kept), 0) > KEPT_BYTES) {
      const oldest = this.#kept.shift();
      oldest?.job.site.release(oldest.job);
    }
  }

  #makeRoom(): void {
    if (this.#open.size < MAX_SESSIONS) return;
    const ended = [...this.#open.values()].find(({ job }) => job.state.exit !== undefined);
    if (!ended)
      throw new EnvhopError(`Nothing ran: ${MAX_SESSIONS} commands are running, which is the limit. End some.`);
    this.#retire(ended);
  }
}
