import { setTimeout as sleep } from 'node:timers/promises';
import { EnvhopError } from '../../base/error.ts';
import { quote } from '../../base/quote.ts';
import { dropError } from '../../base/trace.ts';
import { LOCAL, type Target } from '../../hops/target.ts';
import type { Machine } from '../../machine/machine.ts';
import { type Project, projectAt } from '../../workspace/project.ts';
import { detailsOf, problemsOf } from '../../workspace/summary.ts';
import { Workspace } from '../../workspace/workspace.ts';
import type { Agent, Ask, Display } from '../agent.ts';
import type { Entry } from '../entry.ts';
import { isInEndedLease } from '../leases/ended.ts';
import type { Place } from '../place.ts';
import type { Thread } from '../thread.ts';
import type { Threads } from '../threads.ts';
import { arriveIn, type Brought, projectAround, projectToBring } from './arrival.ts';
import { Includes } from './include.ts';
import { KeptCopy } from './kept-copy.ts';
import { findOwnProject, type OwnProject } from './own-project.ts';
import { Syncer, type SyncOptions } from './syncer.ts';
import { progressOn, waitingLines, whatIsSent } from './wording.ts';

/** How long the model waits for the sync that starts its turn. Its calls wait for all of it. */
const TURN_WAIT_MS = 5000;

interface CallOptions extends SyncOptions {
  readonly ask?: Ask;
}

/** What a run that starts with `--bring` has in place of a thread. */
export interface Launch {
  readonly folder: string;
  readonly ask: Ask | undefined;
  readonly display: Display;
}

/** Takes a project along with a thread, and decides when the two sides are synced, under every agent. */
export class Workspaces<T extends Thread = Thread> {
  readonly #copies = new Map<string, KeptCopy>();
  /** The thread that last had each copy synced. */
  readonly #users = new Map<KeptCopy, T>();
  readonly #told = new WeakMap<T, Map<KeptCopy, string>>();
  readonly #includes = new Includes();
  readonly #syncer: Syncer<T>;
  #isClosing = false;

  constructor(
    private readonly agent: Agent<T>,
    private readonly entry: Entry<T>,
    private readonly threads: Threads<T>,
  ) {
    this.#syncer = new Syncer(agent, entry);
    threads.events.listen({
      turnStarted: (thread) => this.#atTurnStart(thread),
      turnEnded: (thread) => this.#atTurnEnd(thread),
    });
  }

  /** Before anything connects: finds the project, and asks about its `include`. `describe` is for the entry question. */
  async prepare(thread: T, target: Target, ask: Ask | undefined) {
    const project = projectToBring(this.#localFolder(thread), target);
    this.entry.refuseDenied(target);
    await this.#includes.ask(project, target, thread.id, this.#askFor(thread, ask));
    const copy = this.#copyOf(project, target);
    return {
      describe: async () => whatIsSent(project, await copy.measure(), this.includeFor(project)),
      send: async (machine: Machine, options: SyncOptions): Promise<Brought> => {
        const report = await this.#syncer.now(thread, copy, machine, options);
        copy.takeListing();
        this.#users.set(copy, thread);
        const folders = [thread.placeIn(LOCAL)?.cwd ?? [], this.#localFolder(thread)].flat();
        return arriveIn(machine, project, report, folders);
      },
    };
  }

  /** The same for a lease that is still to be created in `host`. Returns the `describe`. */
  async prepareForLease(thread: T, host: Target, ask: Ask | undefined): Promise<() => Promise<string>> {
    const project = projectAround(this.#localFolder(thread));
    await this.#includes.ask(project, host, thread.id, this.#askFor(thread, ask), `a new lease on ${host.id}`);
    const include = this.includeFor(project);
    return async () => whatIsSent(project, await new Workspace(project, { include }).measure(), include);
  }

  /** The part of the project's `include` that has had its yes. */
  readonly includeFor = (project: Project): readonly string[] => this.#includes.of(project).followed;

  /** For `--bring`. Nothing comes home yet, since the conversation's mode is not known. */
  async bringAtLaunch(machine: Machine, { folder, ask, display }: Launch): Promise<Brought> {
    const project = projectToBring(folder, machine.target);
    await this.#includes.ask(project, machine.target, undefined, ask);
    const copy = this.#copyOf(project, machine.target);
    const { end, ...progress } = progressOn(display);
    const report = await copy.queue(() => copy.sync(machine, { thread: undefined, ...progress })).finally(end);
    copy.takeListing();
    const brought = await arriveIn(machine, project, report, [folder]);
    return { ...brought, notes: [...brought.notes, ...copy.newLines(report, false)] };
  }

  /** `env_sync`. */
  async syncNow(thread: T, options: CallOptions): Promise<string> {
    const { target } = thread.place;
    const copy = this.#copyAt(thread.place);
    if (!copy)
      throw new EnvhopError('not-found', 'There is nothing to sync: you have not come here by env_switch with bring.');
    const ask = this.#askFor(thread, options.ask);
    await this.#includes.ask(copy.project, target, thread.id, ask);
    const { machine } = await this.entry.reach(thread, target, () => this.entry.permit(thread, [target], options));
    this.#users.set(copy, thread);
    const sync = () => this.#syncer.now(thread, copy, machine, options);
    let last = await sync();
    const isReadOnly = this.agent.isReadOnly?.(thread);
    if (ask && !isReadOnly && (await copy.held.ask(copy.heldFiles, thread.id, ask, true))) last = await sync();
    const report = { ...last, ...copy.takeListing() };
    // The listing tells the model all of that.
    this.takeNews(thread);
    const more = [...(isReadOnly ? waitingLines(report) : []), copy.includeNote ?? []].flat();
    return [detailsOf(isReadOnly ? { ...report, waiting: 0 } : report), ...more].join('\n');
  }

  /** The project that the thread could bring, for a `copy` with no grant for `local`. */
  ownProject(thread: T, ask: Ask | undefined): OwnProject | undefined {
    const caller = { thread: thread.id, folder: this.#localFolder(thread), ask: this.#askFor(thread, ask) };
    const isReadOnly = this.agent.isReadOnly?.(thread) ?? false;
    return findOwnProject({ ...caller, cwd: this.localCwd(thread), isReadOnly }, this.#includes);
  }

  /** Where the thread's relative paths start on this machine. */
  localCwd(thread: T): string {
    return thread.placeIn(LOCAL)?.cwd ?? this.#localFolder(thread);
  }

  /** Lets the sync that started with the thread's turn end, unless it is slow. */
  async beforeTurn(thread: T): Promise<void> {
    const copy = this.#copyAt(thread.place);
    if (copy) await Promise.race([copy.queue(() => {}), sleep(TURN_WAIT_MS, undefined, { ref: false })]);
  }

  /** Resolves when the syncs at the end of the thread's turn have ended. */
  async afterTurn(thread: T): Promise<void> {
    await Promise.all(this.#copiesOf(thread).map((copy) => copy.queue(() => {})));
  }

  /** Sends what the person has saved, if the thread has a copy in that target. A failure does not stop the call. */
  async beforeCall(thread: T, target: Target): Promise<void> {
    const copy = this.#copyAt(thread.placeIn(target));
    if (!copy) return;
    this.#users.set(copy, thread);
    const needsPush = () => copy.needsPush().catch(() => true);
    if (!(await needsPush())) return;
    // The sync that is running may be sending just that.
    await copy.queue(() => {});
    if (await needsPush()) await this.#syncer.soon(thread, copy);
  }

  /** For a call that may have changed files there. A thread that has no turns gets them home now, in the background. */
  noteChange(thread: T, target: Target): void {
    const copy = this.#copyAt(thread.placeIn(target));
    if (!copy) return;
    copy.mayHaveChanged = true;
    if (!thread.turn && !this.#isClosing) void this.#syncSoon(thread, copy);
  }

  /** Runs while the thread is still there, and so still has its permission. */
  async beforeLeaving(thread: T): Promise<void> {
    await this.#syncSoon(thread, this.#copyAt(thread.place));
  }

  /** Asks about the files that the last sync held, and brings home those that get a yes. */
  async askAboutHeld(thread: T, ask: Ask | undefined): Promise<void> {
    for (const copy of this.#copiesOf(thread)) {
      if (!ask || this.#isClosing || copy.failure || this.agent.isReadOnly?.(thread)) continue;
      if (await copy.held.ask(copy.heldFiles, thread.id, ask, false)) await this.#syncSoon(thread, copy);
    }
  }

  /** What the model has not been told yet of conflicts, held files and failed syncs. */
  takeNews(thread: T): string[] {
    const told = this.#told.get(thread) ?? new Map<KeptCopy, string>();
    this.#told.set(thread, told);
    return this.#copiesOf(thread).flatMap((copy) => {
      const { report, failure, target } = copy;
      const lines = [
        ...(failure ? [`The project could not be synced with ${target.id}, so the two may differ. ${failure}`] : []),
        ...(report ? problemsOf(report) : []),
        ...(copy.includeNote ? [copy.includeNote] : []),
      ];
      const isNews = lines.join() !== (told.get(copy) ?? '');
      told.set(copy, lines.join());
      return isNews && lines.length > 0 ? `envhop: ${lines.join('\n')}` : [];
    });
  }

  /** Brings home what is left. Ctrl-C cuts that short. */
  async close(): Promise<void> {
    this.#isClosing = true;
    const stop = () => this.#syncer.stop();
    if (this.#users.size > 0) process.once('SIGINT', stop);
    for (const [copy, last] of this.#users) {
      if (isInEndedLease(last.placeIn(copy.target))) continue;
      // Somebody who is still there may have a permission that the last user lacks.
      const there = [last, ...this.threads.all()].find((thread) => this.#copyAt(thread.place) === copy);
      if (there || copy.mayHaveChanged) await this.#syncer.soon(there ?? last, copy);
      await copy.queue(() => {});
      const pull = quote('envhop', 'pull', copy.target.id);
      if (copy.failure) this.agent.tell(last, `Changes may still wait in ${copy.target.id}. Run: ${pull}`);
    }
    process.off('SIGINT', stop);
    stop();
    for (const copy of this.#copies.values()) copy.close();
  }

  async #atTurnStart(thread: T): Promise<void> {
    const copy = this.#copyAt(thread.place);
    if (!copy) return;
    if (!thread.parent) copy.takeListing();
    copy.isBehind = true;
    await this.#syncSoon(thread, copy);
  }

  async #atTurnEnd(thread: T): Promise<void> {
    if (this.#isClosing) return;
    const own = this.#copyAt(thread.place);
    if (!thread.parent) own?.remind();
    const copies = this.#copiesOf(thread).filter((copy) => copy === own || copy.mayHaveChanged);
    await Promise.all(copies.map((copy) => this.#syncSoon(thread, copy)));
    // Not waited for, since nothing may hang on a question that nobody has to answer.
    void this.askAboutHeld(thread, this.agent.askFor?.(thread)).catch(dropError('asking about held files'));
  }

  async #syncSoon(thread: T, copy: KeptCopy | undefined): Promise<void> {
    if (!copy) return;
    this.#users.set(copy, thread);
    await this.#syncer.soon(thread, copy);
  }

  /** Those that the thread has a place in, and that this run has used. */
  #copiesOf({ places }: T): KeptCopy[] {
    return [places.place, ...places.earlier].flatMap((place) => {
      const copy = place.workspace && this.#copies.get(keyOf(place.workspace.project, place.target));
      return copy && !isInEndedLease(place) ? copy : [];
    });
  }

  #copyAt(place: Place | undefined): KeptCopy | undefined {
    if (!place?.workspace || isInEndedLease(place)) return undefined;
    const { target, workspace } = place;
    return this.#copies.get(keyOf(workspace.project, target)) ?? this.#copyOf(projectAt(workspace.project), target);
  }

  #copyOf(project: Project, target: Target): KeptCopy {
    const key = keyOf(project.root, target);
    const copy = this.#copies.get(key) ?? new KeptCopy(project, target, this.#includes);
    this.#copies.set(key, copy);
    return copy;
  }

  #localFolder(thread: T): string {
    return this.agent.localFolder?.(thread) ?? process.cwd();
  }

  #askFor(thread: T, ask: Ask | undefined): Ask | undefined {
    return this.agent.askFor ? this.agent.askFor(thread) : ask;
  }
}

const keyOf = (root: string, { id }: Target): string => JSON.stringify([root, id]);
