import pLimit from 'p-limit';
import { messageOf } from '../../base/error.ts';
import type { Target } from '../../hops/target.ts';
import type { Machine } from '../../machine/machine.ts';
import { record } from '../../policy/audit.ts';
import type { Project } from '../../workspace/project.ts';
import type { FileChange, HeldFile, SyncReport } from '../../workspace/report.ts';
import { problemsOf } from '../../workspace/summary.ts';
import type { SyncRequest } from '../../workspace/sync-request.ts';
import { Workspace } from '../../workspace/workspace.ts';
import { HeldFiles } from './held.ts';
import type { Includes } from './include.ts';
import { conflictsOf, logLine, summaryFor } from './wording.ts';

export interface CopyRequest extends Pick<SyncRequest, 'pull' | 'signal' | 'onProgress' | 'onWait'> {
  readonly thread: string | undefined;
}

/** One project's copy in one target, which this run keeps in step. All the threads that work in it share this. */
export class KeptCopy {
  /** One sync at a time. */
  readonly queue = pLimit(1);
  readonly held: HeldFiles;
  /** This machine may have changes that no watcher has seen. */
  isBehind = true;
  /** A call has run there since the last sync began. */
  mayHaveChanged = false;
  /** Of the last sync that worked. */
  report: SyncReport | undefined;
  /** Why the last sync failed. */
  failure: string | undefined;
  /** Why `envhop.toml`'s `include` is not followed. */
  includeNote: string | undefined;
  #open: { readonly workspace: Workspace; readonly include: string } | undefined;
  /** The lines that the person has seen, and that were still true at the last sync. */
  #said = new Set<string>();
  /** What has travelled since the last listing, also in syncs that happened by themselves. */
  readonly #unlisted = { sent: new Map<string, FileChange>(), cameHome: new Map<string, FileChange>() };

  constructor(
    readonly project: Project,
    readonly target: Target,
    private readonly includes: Includes,
  ) {
    this.held = new HeldFiles(project, target);
  }

  /** What the last sync held back. */
  get heldFiles(): readonly HeldFile[] {
    return this.#open?.workspace.held ?? [];
  }

  measure(): Promise<{ files: number; bytes: number }> {
    return this.#workspace().measure();
  }

  async needsPush(): Promise<boolean> {
    return this.isBehind || this.#workspace().hasSeenLocalChanges();
  }

  /** Sends, and with `pull` also fetches. Call it from the `queue`. */
  async sync(machine: Machine, { thread, ...request }: CopyRequest): Promise<SyncReport> {
    const { mayHaveChanged } = this;
    this.mayHaveChanged = false;
    try {
      const agreed = new Set(this.held.agreed);
      this.includeNote = this.includes.noteOn(this.project);
      const report = await this.#workspace().sync(machine, { ...request, push: true, agreed });
      if (request.pull) for (const version of agreed) this.held.agreed.delete(version);
      const isAsBefore = this.report && !this.failure && problemsOf(report).join() === problemsOf(this.report).join();
      if (!isAsBefore || report.sent.length + report.cameHome.length > 0)
        this.#log(thread, logLine(report), report.folder);
      for (const way of ['sent', 'cameHome'] as const)
        for (const file of report[way]) this.#unlisted[way].set(file.path, file);
      Object.assign(this, { report, isBehind: false, failure: undefined });
      return report;
    } catch (error) {
      this.mayHaveChanged ||= mayHaveChanged;
      throw error;
    }
  }

  /** Returns false if the last sync failed too. */
  noteFailure(thread: string | undefined, error: unknown): boolean {
    const isFirst = this.failure === undefined;
    this.isBehind = true;
    if (!isFirst) return false;
    this.failure = messageOf(error);
    this.logFailure(thread, error);
    return true;
  }

  logFailure(thread: string | undefined, error: unknown): void {
    this.#log(thread, messageOf(error), this.report?.folder);
  }

  /** Returns what has travelled since the last call of this. */
  takeListing(): Pick<SyncReport, 'sent' | 'cameHome'> {
    const { sent, cameHome } = this.#unlisted;
    const listing = { sent: [...sent.values()], cameHome: [...cameHome.values()] };
    sent.clear();
    cameHome.clear();
    return listing;
  }

  /** What the person has not yet seen of a report. */
  newLines(report: SyncReport, isReadOnly: boolean): string[] {
    const note = this.includeNote;
    const { event, lasting } = summaryFor(report, isReadOnly);
    const all = [...lasting, ...(note ? [note] : [])];
    const fresh = all.filter((line) => !this.#said.has(line));
    this.#said = new Set(all);
    return [...event, ...fresh];
  }

  /** Makes the next sync name the conflicts again. */
  remind(): void {
    if (this.report) this.#said.delete(conflictsOf(this.report));
  }

  close(): void {
    this.#open?.workspace.close();
    this.#open = undefined;
  }

  #workspace(): Workspace {
    const { followed } = this.includes.of(this.project);
    const include = JSON.stringify(followed);
    if (this.#open?.include !== include) {
      this.close();
      this.isBehind = true;
      this.#open = { include, workspace: new Workspace(this.project, { include: followed, watches: true }) };
    }
    return this.#open.workspace;
  }

  #log(thread: string | undefined, result: string, folder: string | undefined): void {
    const detail = folder ? `${this.project.root} with ${folder}` : this.project.root;
    record({ thread, target: this.target.id, action: 'sync', detail, result });
  }
}
