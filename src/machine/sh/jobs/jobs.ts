import { setTimeout as sleep } from 'node:timers/promises';
import { dropError } from '../../../base/trace.ts';
import { isLocal } from '../../../hops/target.ts';
import type { Link } from '../../../link/link.ts';
import type { Links } from '../../../link/links.ts';
import type { RunningJob } from '../../jobs.ts';
import { TargetJobs } from './target-jobs.ts';

/** Neither a person nor a client waits long for envhop to go. */
const CLOSE_MS = 8000;

/** The commands that this process runs in targets. */
export class Jobs {
  readonly #byTarget = new Map<string, TargetJobs>();

  constructor(
    private readonly links: Links,
    private readonly hasLocalSandbox: boolean,
  ) {}

  in({ target }: Pick<Link, 'target'>): TargetJobs {
    const avoidsTmp = this.hasLocalSandbox && isLocal(target);
    const jobs = this.#byTarget.get(target.id) ?? new TargetJobs(this.links, target, avoidsTmp);
    this.#byTarget.set(target.id, jobs);
    return jobs;
  }

  running(): RunningJob[] {
    return [...this.#byTarget.values()].flatMap((jobs) => jobs.running());
  }

  /** Ends every job that is not detached. Call it before closing the links. */
  async close(): Promise<void> {
    const closed = [...this.#byTarget.values()].map((jobs) => jobs.close().catch(dropError('closing a spool')));
    this.#byTarget.clear();
    await Promise.race([Promise.all(closed), sleep(CLOSE_MS, undefined, { ref: false })]);
  }
}
