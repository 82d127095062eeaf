import { isLocal, parentOf, type Target } from '../target/target.ts';
import { Link, type LinkOptions } from './link.ts';

/** One link per target, shared by everything in this process. */
export class Links {
  readonly #links = new Map<string, Link>();

  constructor(private readonly options: LinkOptions) {}

  /** Returns the target's link, or a new one in place of one that failed. Nothing connects until it is used. */
  to(target: Target): Link {
    const parent = isLocal(target) ? undefined : this.to(parentOf(target));
    const known = this.#links.get(target.id);
    if (known && !known.failure && known.parent === parent) return known;
    void known?.close();
    const link = new Link(target, parent, this.options);
    this.#links.set(target.id, link);
    return link;
  }

  /** Closes inner links first: the outer ones carry them. */
  async close(): Promise<void> {
    const links = [...this.#links.values()];
    for (let depth = Math.max(0, ...links.map((link) => link.target.hops.length)); depth >= 0; depth--) {
      await Promise.all(links.filter((link) => link.target.hops.length === depth).map((link) => link.close()));
    }
  }
}
