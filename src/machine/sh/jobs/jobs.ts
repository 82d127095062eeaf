import { setTimeout as sleep } from 'node:timers/promises';
import type { Link } from '../../../link/link.ts';
import type { Links } from '../../../link/links.ts';
import type { Job } from './job.ts';
import { Site } from './site.ts';
import type { JobSpec } from './spec.ts';
import { startOnTerminal } from './terminal.ts';

/** Neither a person nor a client waits long for envhop to go. */
const CLOSE_MS = 8000;

/** The commands that this process runs in targets. */
export class Jobs {
  readonly #sites = new Map<string, Site>();

  constructor(private readonly links: Links) {}

  /** Starts over this very link, so that a command never follows a name to something that has replaced it. */
  async start(link: Link, spec: JobSpec, signal?: AbortSignal): Promise<Job> {
    if (!spec.skipLogin) await this.in(link).logIn(link);
    signal?.throwIfAborted();
    return spec.terminal ? startOnTerminal((on) => this.in(on), link, spec) : this.in(link).start(link, spec);
  }

  in({ target }: Link): Site {
    const site = this.#sites.get(target.id) ?? new Site(this.links, target);
    this.#sites.set(target.id, site);
    return site;
  }

  /** Ends every job that is not detached. Call it before closing the links. */
  async close(): Promise<void> {
    const closed = Promise.allSettled([...this.#sites.values()].map((site) => site.close()));
    await Promise.race([closed, sleep(CLOSE_MS, undefined, { ref: false })]);
  }
}
