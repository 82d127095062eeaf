import type { Target } from '../../../hops/target.ts';
import { newNonce } from '../../../link/dial.ts';
import { LinkLostError } from '../../../link/errors.ts';
import type { Link } from '../../../link/link.ts';
import type { Links } from '../../../link/links.ts';
import { CLOSE_SPOOL, SPOOL_KEPT } from './control.ts';
import { Job } from './job.ts';
import { LOGIN_MS, loginArgv } from './login.ts';
import { forgetSpool, registerSpool } from './register.ts';
import { splitReport } from './report.ts';
import { WATCH } from './runner.ts';
import type { JobSpec } from './spec.ts';
import { noRoom, Station } from './station.ts';

/** Nothing competes with a command for this long: the next runner is prepared only then, or when it ends. */
const SHORT_MS = 30;

/** This process's jobs in one target, through every link that it has had there. */
export class Site {
  readonly #jobs = new Map<string, Job>();
  /** Jobs start in the last. There is another for each time that a disk filled up. */
  readonly #spools: string[] = [];
  readonly #stations = new WeakMap<Link, Promise<Station>>();
  readonly #logins = new WeakMap<Station, Promise<void>>();
  #newSpool: Promise<void> | undefined;
  #latest: Station | undefined;
  #hasBerths = false;

  constructor(
    private readonly links: Links,
    readonly target: Target,
  ) {}

  /** By default it connects again if the link was lost. */
  station(link = this.links.to(this.target)): Promise<Station> {
    const station = this.#stations.get(link) ?? this.#open(link);
    this.#stations.set(link, station);
    return station;
  }

  /** Does what the first command would have to wait for. */
  async warmUp(link: Link): Promise<void> {
    await this.logIn(link);
    await this.prepare(link);
  }

  /** The same, for commands that skip the login. */
  async prepare(link: Link): Promise<void> {
    const station = await this.station(link);
    station.prepare(await this.#spool(station));
  }

  async start(link: Link, spec: JobSpec): Promise<Job> {
    const station = await this.station(link);
    const job = await this.#start(station, spec);
    const prepare = () => this.#spools.length > 0 && station.prepare(this.#spools.at(-1) ?? '');
    void job.changed(SHORT_MS).then(() => setTimeout(prepare, 1).unref());
    return job;
  }

  /** Returns the folder in which a command waits for its terminal. */
  async berth(link: Link, spec: JobSpec): Promise<string> {
    const station = await this.station(link);
    this.#hasBerths = true;
    for (let full: string | undefined, tries = 0; tries < 2; tries++) {
      full = await this.#spool(station, full);
      const folder = `${full}/${newNonce().slice(0, 8)}`;
      if (await station.berth(folder, spec)) return folder;
    }
    throw noRoom(link);
  }

  /** Lets go of a job that will not be read again. Its files go once nothing writes to them. */
  release(job: Job): void {
    job.released = true;
    if (!job.state.closed) return;
    this.#jobs.delete(job.id);
    for (const { site, folder } of job.berth ? [job.berth, job] : [job]) site.#latest?.discard(folder);
  }

  async close(): Promise<void> {
    // Only what may still run is worth connecting for.
    const mayRun = this.#jobs.size > 0 || this.#hasBerths;
    const isIdle = this.#latest?.link.failure && !mayRun;
    const close = async (spool: string) => {
      if (isIdle || (await this.links.to(this.target).run(CLOSE_SPOOL, [spool])).status !== SPOOL_KEPT)
        forgetSpool(spool);
    };
    await Promise.all(this.#spools.splice(0).map(close));
  }

  async #open(link: Link): Promise<Station> {
    const station = await Station.open(link, this.#spools);
    this.#latest = station;
    station.shell.onNotice = (notice) => {
      const [heading, names, bytes] = splitReport(notice);
      const [event, id = '', size] = heading.split(' ');
      const job = this.#jobs.get(id);
      const isWhole = event === 'closed' && (size === '-' || size === String(bytes.length));
      job?.hear(names, isWhole ? bytes : undefined);
      if (job?.released) this.release(job);
    };
    void station.shell.lost.then(() => {
      for (const job of this.#jobs.values()) job.hearOfLostLink();
    });
    return station;
  }

  async #start(station: Station, spec: JobSpec): Promise<Job> {
    // A spool that cannot take a command is full or gone, and another folder may do.
    for (let full: string | undefined, tries = 0; tries < 2; tries++) {
      const spool = await this.#spool(station, full);
      const job = new Job(this, station.prepare(spool));
      this.#jobs.set(job.id, job);
      try {
        if (await station.start(job.folder, spec)) {
          setTimeout(() => job.state.closed || station.run(WATCH, [job.folder]).catch(() => {}), SHORT_MS).unref();
          return job;
        }
      } catch (error) {
        job.inDoubt = error instanceof LinkLostError;
        if (job.inDoubt) return job;
        this.#jobs.delete(job.id);
        throw error;
      }
      this.#jobs.delete(job.id);
      full = spool;
    }
    throw noRoom(station.link);
  }

  async #spool(station: Station, full?: string): Promise<string> {
    const current = this.#spools.at(-1);
    if (current !== undefined && current !== full) return current;
    this.#newSpool ??= station
      .newSpool()
      .then(async (spool) => {
        // A full disk here must not keep commands from running there.
        await registerSpool(spool, this.target).catch(() => {});
        this.#spools.push(spool);
      })
      .finally(() => {
        this.#newSpool = undefined;
      });
    await this.#newSpool;
    return this.#spool(station);
  }

  /** Runs the account's login files, once for each link. */
  async logIn(link: Link): Promise<void> {
    const station = await this.station(link);
    const run = async () => {
      const argv = loginArgv(station.loginFile);
      const job = await this.#start(station, { argv, cwd: '/', label: 'login', skipLogin: true });
      await job.wait(LOGIN_MS);
      if (job.state.exit === undefined) await job.end();
      this.release(job);
    };
    const login = this.#logins.get(station) ?? run();
    this.#logins.set(station, login);
    login.catch(() => this.#logins.delete(station));
    return login;
  }
}
