import { EnvhopError, messageOf } from '../base/error.ts';
import { sshHosts } from '../config/ssh-hosts.ts';
import { childOf, isLocal, LOCAL } from '../hops/target.ts';
import { leasesOf } from '../leases/records.ts';
import type { Machines } from '../machine/machines.ts';
import type { Agent, Ask } from './agent.ts';
import type { Entry } from './entry.ts';
import { isInEndedLease } from './leases/ended.ts';
import { leaseLine, templateLines } from './leases/listing.ts';
import { aboutPlace, aboutSetup, notesAbout } from './notes.ts';
import type { Thread } from './thread.ts';
import type { Threads } from './threads.ts';

/** Keeps a result far below a model's limit, whatever a config or an engine holds. */
const MAX_ROWS = 100;

/** What the model is told about where it is, and where it could go. */
export class Reports<T extends Thread = Thread> {
  constructor(
    private readonly agent: Agent<T>,
    private readonly entry: Entry<T>,
    private readonly threads: Threads<T>,
    private readonly machines: Machines,
  ) {}

  /** A switch gives the `notes` that it has gathered already. */
  async status(thread: T, notes?: readonly string[]): Promise<string> {
    try {
      const { facts, shell, lines } = await this.agent.describe(thread);
      const { target, cwd } = thread.place;
      const first = `Folder ${cwd}, shell ${shell}, OS ${facts.os} ${facts.cpu}, user ${facts.user}.`;
      return [
        first,
        ...aboutPlace(thread.place),
        ...aboutSetup(thread.place),
        ...lines,
        ...(notes ?? (await notesAbout(this.machines.to(target)))),
      ].join('\n');
    } catch (error) {
      return `Folder ${thread.place.cwd}. Not connected. ${messageOf(error)} Each call tries again.`;
    }
  }

  /** A target that is down is no reason to hide the others. */
  async list(thread: T, ask: Ask | undefined): Promise<string> {
    const { target } = thread.place;
    const permit = async () => !isLocal(target) && this.entry.permit(thread, [target], { ask });
    if (!isInEndedLease(thread.place)) await permit();
    const nearby = await this.#nearby(thread, permit).catch((error: unknown) => {
      if (!(error instanceof EnvhopError)) throw error;
      return [section('Running here', [], `unknown: ${error.message}`)];
    });
    const inUse = this.threads.targetsEntered().map((id) => this.#withUsers(id, thread));
    const hosts = sshHosts().flatMap((host) => childOf(LOCAL, `ssh:${host}`)?.id ?? []);
    const forLeases = Object.entries({
      "This conversation's leases": leasesOf(thread.root.id).map(leaseLine),
      'Templates for new leases': templateLines(),
    }).flatMap(([title, rows]) => (rows.length > 0 ? section(title, rows) : []));
    const known = [section('In use', inUse), section('SSH hosts', hosts)];
    return ['Targets for env_switch.', ...known, ...nearby, ...forLeases].join('\n');
  }

  async #nearby(thread: T, permit: () => Promise<boolean>): Promise<string[]> {
    const { machine } = await this.entry.reach(thread, thread.place.target, permit);
    return (await machine.listCandidates()).map(({ kind, found, problem }) => {
      const rows = found.map(({ target, note }) => `${target.id} (${note})`);
      return section(`Running here (${kind})`, rows, problem && `unknown: ${problem}`);
    });
  }

  #withUsers(id: string, caller: T): string {
    const there = this.threads.all().filter((one) => one.place.target.id === id && (one === caller || one.turn));
    const names = there.map((one) =>
      one === caller ? 'you' : one.parent ? (one.name ?? 'a subagent') : 'the main thread',
    );
    return names.length > 0 ? `${id} (${names.join(', ')})` : id;
  }
}

function section(title: string, rows: readonly string[], empty = 'none'): string {
  if (rows.length === 0) return `${title}: ${empty}`;
  const more = rows.length > MAX_ROWS ? [`and ${rows.length - MAX_ROWS} more`] : [];
  return [`${title}:`, ...rows.slice(0, MAX_ROWS), ...more].join('\n  ');
}
