import { isLocal, parentOf, type Target } from '../hops/target.ts';
import { Link, type LinkOptions } from './link.ts';
import type { LoginServer } from './logins/login-server.ts';
import type { Person } from './logins/person.ts';

export interface LinksOptions extends Omit<LinkOptions, 'person' | 'unattendedLogins'> {
  /**
   * For a command that soon ends: whether it may ask for a password on its terminal.
   * An envhop that serves an agent leaves it out, and the person is asked past the agent.
   */
  readonly mayPrompt?: boolean;
  /** A way of its own to ask, in place of both. */
  readonly person?: Person;
}

const NOBODY = { advice: 'Run this in a terminal to answer, or set it up so that ssh asks nothing.' };

/** One link per target, shared by everything in this process. */
export class Links {
  readonly #links = new Map<string, Link>();
  readonly #unattendedLogins = new Set<string>();
  #loginServer: LoginServer | undefined;

  constructor(private readonly options: LinksOptions) {}

  /** Returns the target's link, or a new one in place of one that failed. Nothing connects until it is used. */
  to(target: Target): Link {
    const parent = isLocal(target) ? undefined : this.to(parentOf(target));
    const known = this.#links.get(target.id);
    if (known && !known.failure && known.parent === parent) return known;
    void known?.close();
    const link = new Link(target, parent, {
      ...this.options,
      person: this.options.person ?? this.#person,
      unattendedLogins: this.#unattendedLogins,
    });
    this.#links.set(target.id, link);
    return link;
  }

  /** Closes inner links first: the outer ones carry them. */
  async close(): Promise<void> {
    const links = [...this.#links.values()];
    this.#links.clear();
    for (let depth = Math.max(0, ...links.map((link) => link.target.hops.length)); depth >= 0; depth--) {
      await Promise.all(links.filter((link) => link.target.hops.length === depth).map((link) => link.close()));
    }
  }

  // Loaded late, since most hosts ask nothing.
  readonly #person: Person = async (target) => {
    const { askAgentsUser, askOwnUser, ownAskpass } = await import('./logins/find-person.ts');
    const { mayPrompt } = this.options;
    if (mayPrompt !== undefined) return (mayPrompt ? await askOwnUser() : ownAskpass()) ?? NOBODY;
    const { LoginServer } = await import('./logins/login-server.ts');
    this.#loginServer ??= new LoginServer((waiting) => this.to(waiting).open());
    return (await askAgentsUser()) ?? this.#loginServer.person(target);
  };
}
