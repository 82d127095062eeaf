// The sessions that an agent's plugin reports, as threads.
import { isLocal } from '../../hops/target.ts';
import { statusLine } from '../../threads/status-line.ts';
import type { Thread } from '../../threads/thread.ts';
import { meet } from '../identify.ts';
import type { ToolService } from '../service.ts';
import type { StandIns } from './stand-ins.ts';
import { sayStaysLocal } from './whereabouts.ts';

/** A conversation or a subagent. */
export interface Session {
  readonly id: string;
  readonly parentId?: string | undefined;
  /** The session that it is a fork of. */
  readonly originalId?: string | undefined;
  /** Where the agent runs it on this machine. */
  readonly folder: string;
}

export interface Turn {
  readonly id: string;
  readonly isPlanning: boolean;
  /** The person's prompt has a file of this machine attached. */
  readonly hasFile: boolean;
}

export class Conversations {
  /** The one on screen. */
  shown: Thread | undefined;
  /** The last one to have a turn. */
  last: Thread | undefined;
  localFolder = process.cwd();
  readonly #planning = new Set<Thread>();
  #started: Promise<void> | undefined;

  constructor(
    private readonly service: ToolService,
    private readonly standIns: StandIns,
  ) {}

  async threadOf({ id, parentId, originalId, folder }: Session): Promise<Thread> {
    const { threads } = this.service;
    this.localFolder = folder;
    const parent = parentId ? threads.find(parentId) : undefined;
    if (parent && !threads.find(id)) await this.standIns.afterSwitch(parent);
    const start = isLocal(threads.start.target) ? { ...threads.start, cwd: folder } : threads.start;
    const forkOf = originalId ? threads.placesOf(originalId) : undefined;
    const thread = await meet(threads, id, { parent, place: parent?.place ?? start, forkOf });
    this.#started ??= this.service.applyStart(thread);
    await this.#started;
    return thread;
  }

  async beginTurn(session: Session, { id, isPlanning, hasFile }: Turn): Promise<void> {
    const thread = await this.threadOf(session);
    if (isPlanning) this.#planning.add(thread);
    else this.#planning.delete(thread);
    this.last = thread.root;
    thread.notice = undefined;
    thread.beginTurn(thread.turn?.id ?? id);
    if (hasFile && !thread.place.workspace) sayStaysLocal(this.service, thread, 'The attached file is');
    await this.service.workspaces.beforeTurn(thread);
  }

  isPlanning(thread: Thread): boolean {
    return this.#planning.has(thread.root);
  }

  /** Notes which session is on screen, and returns its status line. */
  async show(session: Session | null): Promise<string> {
    const { threads, agent } = this.service;
    const thread = session && (threads.find(session.id) ?? (await this.threadOf(session)));
    this.shown = thread?.root;
    if (!thread) return threads.start.target.id;
    const working = threads.all().filter((one) => one.turn && one.root === thread);
    return statusLine(agent, thread, working);
  }
}
