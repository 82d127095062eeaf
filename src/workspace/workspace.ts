import { traceDropped } from '../base/trace.ts';
import type { Machine } from '../machine/machine.ts';
import { readCopies } from './copies.ts';
import type { CopyState } from './copy-state.ts';
import { IgnoreRules, isRuleFile } from './ignore-rules.ts';
import { LocalTree } from './local-tree.ts';
import { inTurn } from './lock.ts';
import { OpenCopy } from './open-copy.ts';
import { toBytes, toText } from './paths.ts';
import type { Project } from './project.ts';
import type { PulledFile } from './pulls.ts';
import type { HeldFile, SyncReport } from './report.ts';
import { type Round, type RoundContext, runRound } from './round.ts';
import { readWorkspaceSettings } from './settings.ts';
import type { SyncRequest } from './sync-request.ts';

export interface WorkspaceOptions {
  /** The copy's folder, as the person wrote it. By default it is in the usual place. */
  readonly folder?: string;
  /** In place of the `include` of `envhop.toml`. */
  readonly include?: readonly string[];
  /** Keeps a watcher on the project, for a process that syncs again and again. */
  readonly watches?: boolean;
}

/** A project and its copy in one target. */
export class Workspace {
  /** What the last sync's pull held back. */
  held: readonly HeldFile[] = [];
  readonly #tree: LocalTree;
  /** Held files that the person said no to, each with its version. */
  readonly #declined = new Set<string>();
  #rules: IgnoreRules | undefined;
  #state: CopyState | undefined;

  constructor(
    readonly project: Project,
    private readonly options: WorkspaceOptions = {},
  ) {
    this.#tree = new LocalTree(project.root, options.watches ?? false);
  }

  /** What a first push would send. */
  async measure(): Promise<{ files: number; bytes: number }> {
    const tree = new LocalTree(this.project.root, false);
    await tree.refresh(this.#currentRules());
    return { files: tree.files.size, bytes: [...tree.files.values()].reduce((sum, { size }) => sum + size, 0) };
  }

  /** Lists the project while its target is being made. A sync that starts within moments uses that listing. */
  lookAhead(): void {
    try {
      this.#tree.lookAhead(this.#currentRules());
    } catch (error) {
      // The sync will say what is wrong with the settings.
      traceDropped('listing a project ahead of time', error);
    }
  }

  /** What the last sync knew of the project's side. */
  get local(): { readonly rules: IgnoreRules; readonly tree: LocalTree } {
    return { rules: this.#currentRules(), tree: this.#tree };
  }

  async sync(machine: Machine, request: SyncRequest): Promise<SyncReport> {
    const isAgreed = (file: PulledFile) => request.agreed?.has(versionKey(file)) ?? false;
    let round = await this.#round(machine, request, { record: undefined, isApproved: isAgreed });
    if (request.dryRun) return round.report;
    const again = async (isApproved: RoundContext['isApproved']) => {
      const next = await this.#round(
        machine,
        { ...request, ours: [], theirs: [] },
        { record: round.record, isApproved },
      );
      round = { ...next, report: joined(round.report, next.report) };
    };
    // The lock is free while the person thinks. A yes holds only for the version that they were asked about.
    const versions = round.held.map(versionKey);
    if (request.confirmHeld && versions.some((version) => !this.#declined.has(version))) {
      const held = round.held.map(({ path, reason }) => ({ path: toText(path), reason }));
      if (await request.confirmHeld(held)) await again((file) => versions.includes(versionKey(file)));
      else for (const version of versions) this.#declined.add(version);
    }
    // What the old rules ignored may now come home too.
    const areRulesNew = round.report.cameHome.some(
      ({ path, change }) => change !== 'added' && isRuleFile(toBytes(path)),
    );
    if (areRulesNew) await again(isAgreed);
    this.held = round.held.map((file) => ({ path: toText(file.path), reason: file.reason, version: versionKey(file) }));
    return round.report;
  }

  /** Whether the watcher has seen a local change that is not yet sent. It costs no scan. */
  hasSeenLocalChanges(): Promise<boolean> {
    return this.#tree.hasSeenChanges();
  }

  close(): void {
    this.#tree.close();
  }

  #round(machine: Machine, request: SyncRequest, rest: Pick<RoundContext, 'record' | 'isApproved'>): Promise<Round> {
    const { project } = this;
    return inTurn(project, request, async (signal) => {
      const [known, asked] = [readCopies(project), this.options.folder ?? ''];
      const shared = { project, machine, request, signal, known, asked, rules: this.#currentRules(), tree: this.#tree };
      const copy = new OpenCopy(shared, asked, this.#state);
      // After a failure or a dry run, only the saved state is true.
      this.#state = undefined;
      const round = await runRound({ ...shared, ...rest, copy });
      if (request.push && !request.dryRun) this.#tree.hasUnsent = false;
      if (!request.dryRun && !round.report.refusal) this.#state = copy.state;
      return round;
    });
  }

  #currentRules(): IgnoreRules {
    const { include, exclude } = readWorkspaceSettings(this.project);
    const settings = { include: this.options.include ?? include, exclude };
    if (!this.#rules || JSON.stringify(this.#rules.settings) !== JSON.stringify(settings)) {
      this.#rules = new IgnoreRules(this.project, settings);
    }
    return this.#rules;
  }
}

const versionKey = ({ path, after }: PulledFile): string => `${after?.mode} ${after?.hash} ${path}`;

function joined(first: SyncReport, next: SyncReport): SyncReport {
  return {
    ...next,
    isNew: first.isNew || next.isNew,
    sent: [...first.sent, ...next.sent],
    cameHome: [...first.cameHome, ...next.cameHome],
    commits: next.commits ?? first.commits,
    notes: [...new Set([...first.notes, ...next.notes])],
  };
}
