import { EnvhopError } from '../../../base/error.ts';
import { newNonce } from '../../../base/nonce.ts';
import type { Script } from '../../../base/script.ts';
import { plainLine } from '../../../base/text.ts';
import { dropError } from '../../../base/trace.ts';
import type { Link } from '../../../link/link.ts';
import type { Reply, Shell } from '../../../link/shell.ts';
import CREATE from './spool/create.sh';
import ENTER from './spool/enter.sh';
import LISTEN from './spool/listen.sh';
import MAKE_FOLDERS from './spool/make-folders.sh';
import NO_EDITOR from './spool/no-editor.sh';
import PREPARE from './spool/prepare.sh';
import RUN from './spool/run.sh';
import SET_UP from './spool/set-up.sh';
import STAGE from './spool/stage.sh';
import START from './spool/start.sh';
import SWEEP from './spool/sweep.sh';

/** The format's version is part of a spool's name. lib/each-spool.sh has it too. */
export const SPOOL_PREFIX = 'envhop-jobs1-';

/** A request about a job takes milliseconds, so this long without an answer means a dead link. */
const ANSWER_SECONDS = 12;

/** Folders are made, and small ones removed, this many at a time. That spares a command three programs. */
const FOLDERS_AT_ONCE = 8;

/** What goes into a job's folder. */
export interface Launch {
  readonly folder: string;
  readonly cwd: string;
  /** The folder of the login environment that it relies on, or empty. */
  readonly login: string;
  readonly start: string;
  /** The text of its file `command`. */
  readonly description: string;
  readonly detached: boolean;
}

/** Unless it is the first, nothing ran. A spool that cannot take a command is full, damaged or gone. */
export type Outcome = { readonly pid: string } | 'stale-login' | 'bad-spool';

/** Starts jobs over one link and receives their exit notices. The jobs themselves outlive it. */
export class JobLauncher {
  #spare: string | undefined;
  #emptyFolders: string[] = [];
  readonly #foldersToRemove: string[] = [];
  #mustRemove = false;

  private constructor(
    readonly link: Link,
    readonly shell: Shell,
    /** What runs an agent's commands. */
    readonly shellName: 'bash' | 'sh',
    readonly ignoresSigint: boolean,
  ) {}

  static async open(link: Link): Promise<JobLauncher> {
    const { shell, facts } = await link.open();
    const lines = (await shell.runInPlace(SET_UP, [], ANSWER_SECONDS)).stdout.toString().split('\n');
    const lack = lines.find((line) => line.startsWith('lacks '));
    if (!lack) return new JobLauncher(link, shell, facts.shell, lines.includes('ignores-sigint'));
    const message = `${link.target.id} ${plainLine(lack, 20)}, which envhop needs to run commands. Install it there.`;
    throw new EnvhopError('missing-program', message);
  }

  run(script: Script, args: readonly string[], seconds = ANSWER_SECONDS): Promise<Reply> {
    return this.shell.run(script, args, seconds);
  }

  /** Notices from these spools come to this link from now on. A failure shows when a job starts. */
  listen(spools: readonly string[]): void {
    const followsAgent = this.link.target.hops.some((hop) => hop.connections) ? 'yes' : '';
    const args = [this.shell.noticeMark, newNonce().slice(0, 8), followsAgent, ...spools];
    this.shell.runInPlace(LISTEN, args, ANSWER_SECONDS).catch(dropError('listening for notices'));
  }

  async createSpool(avoidsTmp: boolean): Promise<string> {
    const name = SPOOL_PREFIX + newNonce().slice(0, 12);
    const created = this.run(CREATE, [name, RUN.text, ENTER.text, NO_EDITOR.text, avoidsTmp ? 'yes' : '']);
    const [{ stdout }] = await Promise.all([created, this.shell.run(SWEEP)]);
    const spool = stdout.toString();
    if (!/^\/\P{Cc}{0,500}$/u.test(spool) || !spool.endsWith(name)) throw noRoom(this.link);
    return spool;
  }

  /** Has a runner waiting in `spool`, and returns its folder. A failure shows when the job starts. */
  prepare(spool: string): string {
    if (this.#spare?.startsWith(spool)) return this.#spare;
    this.#spare = this.#takeEmptyFolder(spool);
    const isDue = this.#mustRemove || this.#foldersToRemove.length >= FOLDERS_AT_ONCE;
    const args = [this.#spare, ...(isDue ? this.#foldersToRemove.splice(0) : [])];
    this.#mustRemove = false;
    this.shell.runInPlace(PREPARE, args, ANSWER_SECONDS).catch(dropError('preparing a job'));
    return this.#spare;
  }

  /** Hands a command to the waiting runner. One that it does not take ends when the next is prepared. */
  start(launch: Launch): Promise<Outcome> {
    this.#spare = undefined;
    return this.#handOver('runInPlace', START, launch);
  }

  /** Leaves a command in a new folder, for a terminal to start. */
  stage(launch: Launch): Promise<Outcome> {
    return this.#handOver('run', STAGE, launch);
  }

  /** The folder goes with the next preparation, where no command waits for that. A small one waits for others. */
  discard(folder: string, isSmall = false): void {
    this.#foldersToRemove.push(folder);
    this.#mustRemove ||= !isSmall;
  }

  #takeEmptyFolder(spool: string): string {
    const made = this.#emptyFolders.pop();
    if (made?.startsWith(spool)) return made;
    const folder = newJobFolder(spool);
    this.#emptyFolders = Array.from({ length: FOLDERS_AT_ONCE - 1 }, () => newJobFolder(spool));
    this.run(MAKE_FOLDERS, [folder, ...this.#emptyFolders]).catch(dropError('making folders for jobs'));
    return folder;
  }

  async #handOver(how: 'run' | 'runInPlace', script: Script, launch: Launch): Promise<Outcome> {
    const { folder, cwd, login, start, description, detached } = launch;
    const args = [folder, cwd, login, start, description, detached ? 'yes' : ''];
    // A long command takes its time over a slow link.
    const { stderr: said } = await this.shell[how](script, args, ANSWER_SECONDS + (start.length >> 14));
    if (said === 'no-folder') {
      const message = `Nothing ran: ${this.link.target.id} has no folder ${plainLine(cwd)} that this account can enter.`;
      throw new EnvhopError('not-found', message);
    }
    this.shell.expectMore();
    const started = /^started ?(\d{0,10})$/.exec(said);
    if (started) return { pid: started[1] ?? '' };
    if (said === 'stale-login') return said;
    // They may have failed for the same reason, which may be gone by the next command.
    this.#emptyFolders = [];
    return 'bad-spool';
  }
}

export const newJobFolder = (spool: string): string => `${spool}/${newNonce().slice(0, 8)}`;

export const noRoom = ({ target }: Link): EnvhopError =>
  new EnvhopError(
    'no-space',
    `Nothing ran: ${target.id} has no room for a command's output, or can start no more processes. ` +
      'Make one of /tmp, /dev/shm or $TMPDIR writable there.',
  );
