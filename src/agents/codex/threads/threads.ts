import { LOCAL, type Target } from '../../../hops/target.ts';
import { Journal } from '../../../threads/journal.ts';
import { loadPlace, type Place, savePlace } from '../../../threads/place.ts';
import type { AppServer } from '../app-server.ts';
import type { Remotes } from '../bridge/remotes.ts';
import type { OpenedThread, ThreadInfo } from '../protocol.ts';
import { type Call, Thread } from './thread.ts';

export const localPlace = (cwd: string): Place => ({ target: LOCAL, cwd, identity: '' });

/** The threads of this run. */
export class Threads {
  readonly #threads = new Map<string, Thread>();
  readonly #journals = new Map<string, Journal>();
  readonly #meeting = new Map<string, Promise<Thread>>();

  constructor(
    private readonly server: AppServer,
    private readonly remotes: Remotes,
  ) {}

  find(id: string): Thread | undefined {
    return this.#threads.get(id);
  }

  all(): Thread[] {
    return [...this.#threads.values()];
  }

  /** Also of a thread that is only being read. */
  journalOf(id: string, ephemeral = false): Journal {
    const journal = this.#journals.get(id) ?? new Journal(ephemeral ? undefined : id);
    this.#journals.set(id, journal);
    return journal;
  }

  callsIn(target: Target): Call[] {
    return this.all().flatMap((thread) => [...thread.calls.values()].filter((call) => call.target.id === target.id));
  }

  /** Adds a conversation that a client has started, resumed or forked. */
  open({ thread: info, cwd, runtimeWorkspaceRoots, approvalPolicy, sandbox }: OpenedThread, place?: Place): Thread {
    const home = { cwd, roots: runtimeWorkspaceRoots ?? [] };
    const conversation = { home, approvalPolicy, sandbox: sandbox.type };
    const thread = new Thread(info, place ?? localPlace(cwd), conversation, this.journalOf(info.id, info.ephemeral));
    this.#threads.set(thread.id, thread);
    return thread;
  }

  /** Nothing announces a subagent, so it is looked up when it first calls. */
  async meet(id: string): Promise<Thread> {
    const known = this.#threads.get(id) ?? this.#meeting.get(id);
    if (known) return known;
    const meeting = this.#adopt(id).finally(() => this.#meeting.delete(id));
    this.#meeting.set(id, meeting);
    return meeting;
  }

  async save(thread: Thread, place = thread.place): Promise<void> {
    if (!thread.ephemeral) await savePlace(thread.id, place);
  }

  async #adopt(id: string): Promise<Thread> {
    const info = await this.server.readThread(id);
    const parent = info.parentThreadId ? await this.meet(info.parentThreadId) : undefined;
    const saved = loadPlace(id);
    const place = saved ?? this.#inherited(info, parent);
    const strictest = { home: { cwd: info.cwd, roots: [] }, approvalPolicy: 'never', sandbox: 'readOnly' };
    const thread = new Thread(
      info,
      place,
      parent?.conversation ?? strictest,
      this.journalOf(id, info.ephemeral),
      parent,
    );
    // A subagent may start with a copy of its parent's history.
    if (!saved && parent && info.forkedFromId) thread.journal.copyFrom(parent.journal);
    thread.invited = parent?.place.target.id === place.target.id && parent.invited;
    // Saved even when local: woken after a restart, it would otherwise take wherever its parent is by then.
    if (!saved && parent) await this.save(thread);
    this.#threads.set(id, thread);
    return thread;
  }

  /** Codex knows where the parent was at the spawn, and the parent may have moved since. */
  #inherited({ environments, cwd }: ThreadInfo, parent: Thread | undefined): Place {
    const [only, second] = environments ?? [];
    if (!only || second || only.environmentId === parent?.place.target.id) return parent?.place ?? localPlace(cwd);
    const remote = this.remotes.find(only.environmentId);
    if (!remote) return localPlace(only.cwd);
    return { target: remote.target, cwd: only.cwd, identity: remote.connection?.open.identity ?? '' };
  }
}
