import type { Target } from '../hops/target.ts';
import type { Link } from '../link/link.ts';
import { Links, type LinksOptions } from '../link/links.ts';
import type { RunningJob } from './jobs.ts';
import type { Machine } from './machine.ts';
import { Jobs } from './sh/jobs/jobs.ts';
import { shMachine } from './sh/machine.ts';

export type { Notice, Person, Prompter, Question } from '../link/logins/person.ts';

export interface MachinesOptions extends LinksOptions {
  /** Confined commands on this machine may write to /tmp, so the scripts that start its jobs must lie elsewhere. */
  readonly hasLocalSandbox?: boolean;
}

/** One machine for each target, shared by everything in this process. */
export class Machines {
  readonly #links: Links;
  readonly #jobs: Jobs;
  readonly #machines = new WeakMap<Link, Machine>();

  constructor(options: MachinesOptions) {
    this.#links = new Links(options);
    this.#jobs = new Jobs(this.#links, options.hasLocalSandbox ?? false);
  }

  /** Returns the target's machine, or a new one in place of one that failed. Nothing connects until it is used. */
  to(target: Target): Machine {
    return this.#over(this.#links.to(target));
  }

  runningJobs(): RunningJob[] {
    return this.#jobs.running();
  }

  /** Ends the jobs that this process started and that are not detached, and closes every link. */
  async close(): Promise<void> {
    await this.#jobs.close();
    await this.#links.close();
  }

  #over(link: Link): Machine {
    const machine = this.#machines.get(link) ?? shMachine(link, link.parent && this.#over(link.parent), this.#jobs);
    this.#machines.set(link, machine);
    return machine;
  }
}
