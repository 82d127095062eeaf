// A copy's marker says which of this machine's states describes it. With none that fits, the two sides have no past
// in common: equal files are adopted, different ones are conflicts, and nothing counts as deleted.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { EnvhopError, hasCode } from '../base/error.ts';
import { applyChanges, type Scan, type ScanRequest, scanFolder } from '../machine/folder-sync.ts';
import type { Machine } from '../machine/machine.ts';
import { type Copies, newId } from './copies.ts';
import { CopyState } from './copy-state.ts';
import type { Project } from './project.ts';

/** A scan that takes longer goes on a stream of its own next time, so that the link's other requests do not wait. */
const QUICK_MS = 1000;

export const copyFolder = (project: Project, id: string): string => join(project.stateFolder, 'copies', id);

/** A copy in a target, during one sync. */
export class OpenCopy {
  state: CopyState;
  /** Its real path, once it has been scanned. */
  folder: string;
  /** Its real path at the last sync. */
  readonly knownFolder: string | undefined;
  ignoresCase = false;
  /** The marker there names `state`. */
  isMarked = false;
  /** The ids of states that do not describe it. */
  readonly #tried = new Set<string>();

  constructor(
    private readonly context: { project: Project; machine: Machine; known: Copies; signal: AbortSignal },
    asked: string,
    /** Saves reading the state again. */
    remembered: CopyState | undefined,
  ) {
    const { known, machine } = context;
    const copy = known.copies.find(
      (one) => one.target === machine.target.id && (one.asked === asked || one.folder === asked),
    );
    [this.folder, this.knownFolder] = [asked, copy?.folder];
    this.state = copy && remembered?.id === copy.id && remembered.isCurrent ? remembered : this.#stateOf(copy?.id);
  }

  /** Reports what has changed since the last sync. `skipLargeFolders` gets the top of a copy that is too large to list. */
  async scan(skipLargeFolders: (top: Scan) => Promise<void>): Promise<Scan> {
    const assumed = this.state;
    const started = performance.now();
    const scan = await this.#scan({}).catch(async (error: unknown) => {
      if (!hasCode(error, 'over-limit')) throw error;
      await skipLargeFolders(await this.#scan({ depth: 3, since: 0 }));
      return this.#scan({});
    });
    this.#refuseTooWide(scan);
    [this.folder, this.ignoresCase] = [scan.folder, scan.ignoresCase];
    const { id, count = 0 } = scan.marker ?? {};
    this.isMarked = id === assumed.id && count >= assumed.facts.count;
    if (this.isMarked) {
      Object.assign(assumed.facts, { count, scanMs: Math.round(performance.now() - started) });
      return scan;
    }
    // Another target that shares the disk, or another spelling of the path, may lead to a copy that is known.
    this.#tried.add(assumed.id);
    const isKnown = id !== undefined && !this.#tried.has(id) && existsSync(copyFolder(this.context.project, id));
    if (isKnown || assumed.facts.count > 0) this.state = this.#stateOf(isKnown ? id : undefined);
    return isKnown || (scan.exists && this.state !== assumed) ? this.scan(skipLargeFolders) : scan;
  }

  /** Reports these paths with all that they hold, however old. */
  scanAgain(paths: readonly string[]): Promise<Scan> {
    return this.#scan({ only: paths, since: 0 });
  }

  /** Marks the copy as `state`'s, and changes nothing else there. */
  async mark(): Promise<void> {
    await this.apply({ isNew: false, entries: [], steps: () => [], isQuick: true });
  }

  async apply(changes: Pick<Parameters<typeof applyChanges>[1], 'isNew' | 'entries' | 'steps' | 'isQuick'>) {
    const { machine, known, signal } = this.context;
    const marker = { id: this.state.id, count: this.state.facts.count + 1 };
    const applied = await applyChanges(machine, {
      ...changes,
      folder: this.folder,
      project: known.marker,
      marker,
      signal,
    });
    [this.state.facts.count, this.isMarked] = [marker.count, true];
    return applied;
  }

  #scan(request: Partial<ScanRequest>): Promise<Scan> {
    const { project, machine, known, signal } = this.context;
    const { count, since, skipped, scanMs } = this.state.facts;
    const copy = { folder: this.folder, name: project.name, project: known.marker, id: this.state.id };
    return scanFolder(machine, { ...copy, count, since, skipped, isQuick: scanMs < QUICK_MS, signal, ...request });
  }

  #stateOf(id = newId()): CopyState {
    return new CopyState(id, copyFolder(this.context.project, id));
  }

  #refuseTooWide({ folder, home }: Scan): void {
    const { machine, project } = this.context;
    const refuse = (what: string) =>
      new EnvhopError('refused', `${folder} in ${machine.target.id} ${what}. Name a folder of its own for the copy.`);
    const holds = (outer: string, inner: string) => `${inner}/`.startsWith(`${outer}/`);
    if (folder === '/') throw refuse('holds everything');
    if (holds(folder, home)) throw refuse('is or holds the home folder');
    const overlaps = holds(folder, project.root) || holds(project.root, folder);
    if (overlaps && !machine.parent) throw refuse('overlaps the project');
  }
}
