import pLimit from 'p-limit';
import { EnvhopError, hasCode } from '../../../base/error.ts';
import type { Script } from '../../../base/script.ts';
import { dropError } from '../../../base/trace.ts';
import { visibleLine } from '../../../base/visible.ts';
import type { Target } from '../../../hops/target.ts';
import type { Link } from '../../../link/link.ts';
import type { Links } from '../../../link/links.ts';
import type { Reply } from '../../../link/shell.ts';
import type { CommandSpec, RunningJob } from '../../jobs.ts';
import { captureLogin } from './capture.ts';
import WATCH from './control/watch.sh';
import { type Login, startScript } from './entry.ts';
import { type JobHost, SpooledJob } from './job.ts';
import { JobLauncher, type Launch, newJobFolder, noRoom, type Outcome } from './launcher.ts';
import CHECK_LOGIN from './login/check.sh';
import { splitReport } from './report.ts';
import CLOSE from './spool/close.sh';

/** Nothing competes with a command for this long: the next runner is prepared only then, or when it ends. */
const SHORT_MS = 30;
/** A link answers in order, so a request to end jobs must not find a long queue of starts before it. */
const STARTS_AT_ONCE = 64;
/** A spool that is bad, a login that is stale, and the same again in the new spool. */
const START_TRIES = 4;
/** A running command may still load a function from the login environment of an earlier link. */
const KEPT_LOGINS = 20;
const SPOOL_KEPT = 3;

/** Loaded late, since it brings zod, and most of envhop's commands start no job. */
const register = () => import('../../spool-register.ts');

/** A job's spec may depend on the folder that it gets. */
type SpecIn = (folder: string) => CommandSpec;

/** This process's jobs in one target, through every link that it has had there. */
export class TargetJobs implements JobHost {
  readonly #jobs = new Map<string, SpooledJob>();
  /** Jobs start in the last. There is another for each time that one filled up or was deleted. */
  readonly #spools: string[] = [];
  readonly #launchers = new WeakMap<Link, Promise<JobLauncher>>();
  readonly #logins = new WeakMap<Link, Promise<Login>>();
  readonly #loginFolders: string[] = [];
  readonly #starts = pLimit(STARTS_AT_ONCE);
  readonly #closing = new AbortController();
  #newSpool: Promise<void> | undefined;
  #latest: JobLauncher | undefined;
  #hasStaged = false;

  constructor(
    private readonly links: Links,
    readonly target: Target,
    private readonly avoidsTmp: boolean,
  ) {}

  /** A failure is not remembered, since a missing program may be installed at any time. */
  launcher(link: Link): Promise<JobLauncher> {
    return remembered(this.#launchers, link, () => this.#open(link));
  }

  login(link: Link): Promise<Login> {
    return remembered(this.#logins, link, () => this.#capture(link));
  }

  /** Connects again if the link was lost. */
  async run(script: Script, args: readonly string[], seconds?: number): Promise<Reply> {
    return (await this.#currentLauncher()).run(script, args, seconds);
  }

  async interruptSignal(): Promise<'INT' | 'TERM'> {
    return (await this.#currentLauncher()).ignoresSigint ? 'TERM' : 'INT';
  }

  listenAgain(): void {
    this.#latest?.listen(this.#spools);
  }

  discard(job: SpooledJob): void {
    this.#jobs.delete(job.id);
    this.#latest?.discard(job.folder, job.isSmall);
  }

  running(): RunningJob[] {
    return [...this.#jobs.values()].flatMap((job) => {
      const { owner, label = '', detached = false } = job.details;
      return owner && job.state.exit === undefined ? { job, owner, label, isDetached: detached } : [];
    });
  }

  async prepare(link: Link, skipLogin: boolean | undefined): Promise<void> {
    const launcher = await this.launcher(link);
    const known = skipLogin ? undefined : this.#logins.get(link);
    const folder = (await known)?.folder;
    if (folder && (await launcher.run(CHECK_LOGIN, [folder])).status !== 0) this.#forgetLogin(link, known);
    if (!skipLogin) await this.login(link);
    launcher.prepare(await this.#spool(launcher));
  }

  /** `inner` is the command on the terminal that the job carries, if it does. */
  async start(link: Link, spec: CommandSpec, signal?: AbortSignal, inner?: SpooledJob): Promise<SpooledJob> {
    const job = await this.#starts(() => this.#start(link, () => spec, spec.skipLogin, signal, inner));
    const launcher = await this.launcher(link);
    const prepare = () => this.#closing.signal.aborted || launcher.prepare(this.#spools.at(-1) ?? '');
    void job.changed(SHORT_MS).then(() => setTimeout(prepare, 1).unref());
    return job;
  }

  /** Leaves a command in a folder, where it waits for its terminal. */
  stage(link: Link, spec: CommandSpec, signal?: AbortSignal): Promise<SpooledJob> {
    this.#hasStaged = true;
    return this.#untilTaken(link, spec.skipLogin, signal, async (launcher, spool, login) => {
      const job = new SpooledJob(this, newJobFolder(spool));
      const outcome = await launcher.stage(launchOf(spec, job, launcher, login));
      return typeof outcome === 'string' ? outcome : job;
    });
  }

  async close(): Promise<void> {
    this.#closing.abort(new EnvhopError('cancelled', 'envhop is ending.'));
    // Only what may still run is worth connecting for.
    const jobs = [...this.#jobs.values()];
    const mayRun = jobs.some((job) => !job.isLeft) || this.#hasStaged;
    const isIdle = this.#latest?.link.failure && !mayRun;
    const close = async (spool: string) => {
      const named = jobs.filter((job) => job.folder.startsWith(spool) && (job.isLeft || !job.state.closed));
      if (isIdle && named.some((job) => job.isLeft)) return;
      const args = [
        spool,
        ...named.flatMap((job) => [job.id, job.pid, job.isLeft || job.details.detached ? 'yes' : '']),
      ];
      if (isIdle || (await this.links.to(this.target).run(CLOSE, args)).status !== SPOOL_KEPT) {
        (await register()).forgetSpool(spool);
      }
    };
    await Promise.all(this.#spools.splice(0).map(close));
  }

  #currentLauncher(): Promise<JobLauncher> {
    this.#closing.signal.throwIfAborted();
    return this.launcher(this.links.to(this.target));
  }

  async #open(link: Link): Promise<JobLauncher> {
    const launcher = await JobLauncher.open(link);
    this.#latest = launcher;
    launcher.shell.onNotice = (notice) => {
      const [heading, names, bytes] = splitReport(notice);
      const [event, id = '', size] = heading.split(' ');
      const isWhole = event === 'closed' && (size === '-' || size === String(bytes.length));
      this.#jobs.get(id)?.hear(names, isWhole ? bytes : undefined);
    };
    void launcher.shell.lost.then(() => {
      for (const job of this.#jobs.values()) job.hearOfLostLink();
    });
    if (this.#spools.length > 0) launcher.listen(this.#spools);
    return launcher;
  }

  #start(link: Link, specIn: SpecIn, skipLogin?: boolean, signal?: AbortSignal, inner?: SpooledJob) {
    return this.#untilTaken(link, skipLogin, signal, async (launcher, spool, login) => {
      const folder = launcher.prepare(spool);
      const spec = specIn(folder);
      const [label, needsFolder] = [labelOf(spec), spec.input && !inner];
      const { detached, owner } = spec;
      // The reader of a job's streams hides values itself.
      const masked = spec.streams ? undefined : spec.masked;
      const isPlain = !spec.streams && !spec.input && !detached;
      const job = new SpooledJob(this, folder, { label, detached, masked, owner, needsFolder, inner, isPlain });
      const launch = launchOf(spec, job, launcher, login);
      this.#jobs.set(job.id, job);
      const outcome = await launcher.start(launch).catch((error: unknown) => {
        job.isInDoubt = hasCode(error, 'link-lost');
        if (job.isInDoubt) return { pid: '' };
        this.#jobs.delete(job.id);
        throw error;
      });
      if (typeof outcome === 'string') {
        this.#jobs.delete(job.id);
        return outcome;
      }
      job.pid = outcome.pid;
      const watch = () => launcher.run(WATCH, [folder]).catch(dropError('watching a job'));
      setTimeout(() => job.state.closed || watch(), SHORT_MS).unref();
      return job;
    });
  }

  /** Repeats an offer of a command, with whatever it found wanting made anew. */
  async #untilTaken(
    link: Link,
    skipLogin: boolean | undefined,
    signal: AbortSignal | undefined,
    offer: (launcher: JobLauncher, spool: string, login?: Login) => Promise<SpooledJob | Extract<Outcome, string>>,
  ): Promise<SpooledJob> {
    const launcher = await this.launcher(link);
    for (let badSpool: string | undefined, tries = 0; tries < START_TRIES; tries++) {
      const capturing = skipLogin ? undefined : this.login(link);
      const login = await capturing;
      const spool = await this.#spool(launcher, badSpool);
      signal?.throwIfAborted();
      this.#closing.signal.throwIfAborted();
      const outcome = await offer(launcher, spool, login);
      if (outcome === 'stale-login') this.#forgetLogin(link, capturing);
      else if (outcome === 'bad-spool') badSpool = spool;
      else return outcome;
    }
    throw noRoom(link);
  }

  async #spool(launcher: JobLauncher, bad?: string): Promise<string> {
    const current = this.#spools.at(-1);
    if (current !== undefined && current !== bad) return current;
    this.#newSpool ??= this.#createSpool(launcher).finally(() => {
      this.#newSpool = undefined;
    });
    await this.#newSpool;
    return this.#spool(launcher);
  }

  async #createSpool(launcher: JobLauncher): Promise<void> {
    const spool = await launcher.createSpool(this.avoidsTmp);
    launcher.listen([...this.#spools, spool]);
    launcher.prepare(spool);
    // A full disk here must not keep commands from running there.
    await (await register()).registerSpool(spool, this.target).catch(dropError('registering a spool'));
    this.#spools.push(spool);
  }

  async #capture(link: Link): Promise<Login> {
    const { cwd } = (await link.open()).facts;
    const label = 'login';
    const capturing = this.#logins.get(link);
    const login = await captureLogin({
      target: this.target,
      signal: this.#closing.signal,
      start: (argvIn) => {
        const startIn = (folder: string) =>
          this.#start(link, (job) => ({ argv: argvIn(job), cwd: folder, label }), true);
        // An account may land in a folder that it cannot enter, or that has gone since.
        return startIn(cwd).catch((error: unknown) =>
          hasCode(error, 'not-found') ? startIn('/') : Promise.reject(error),
        );
      },
      onLate: (late) => {
        if (this.#logins.get(link) === capturing) this.#logins.set(link, Promise.resolve(this.#keep(late)));
      },
    });
    return this.#keep(login);
  }

  #keep(login: Login): Login {
    if (login.folder) this.#loginFolders.push(login.folder);
    for (const folder of this.#loginFolders.splice(0, this.#loginFolders.length - KEPT_LOGINS))
      this.#latest?.discard(folder);
    return login;
  }

  /** Many commands may find the same login stale, and it is captured again only once. */
  #forgetLogin(link: Link, stale: Promise<Login> | undefined): void {
    if (this.#logins.get(link) === stale) this.#logins.delete(link);
  }
}

const labelOf = (spec: CommandSpec): string => visibleLine(spec.label, 1000) || ' ';

function launchOf(
  spec: CommandSpec,
  { folder, details }: SpooledJob,
  { shellName }: JobLauncher,
  login?: Login,
): Launch {
  const { inner } = details;
  return {
    folder,
    cwd: spec.cwd,
    login: login?.folder ?? '',
    start: startScript(spec, folder, shellName, login),
    description: [labelOf(spec), ...(inner ? [inner.target.id, inner.folder] : [])].join('\n'),
    detached: spec.detached ?? false,
  };
}

/** Makes a value once for each link, and again if that failed. */
function remembered<Value>(
  known: WeakMap<Link, Promise<Value>>,
  link: Link,
  make: () => Promise<Value>,
): Promise<Value> {
  const existing = known.get(link);
  if (existing) return existing;
  const made = make();
  known.set(link, made);
  made.catch(() => known.get(link) === made && known.delete(link));
  return made;
}
