import { setImmediate as nextTurn } from 'node:timers/promises';
import { keepHeapSmall } from '../base/small-heap.ts';
import { dropError } from '../base/trace.ts';
import type { IgnoreRules, Listing } from './ignore-rules.ts';
import { checkLimits, MAX_FILES } from './limits.ts';
import { type LocalFile, LocalFiles } from './local-files.ts';
import { foldersAbove, isReserved, parentOf } from './paths.ts';
import { Watcher } from './watcher.ts';

/** The link needs the event loop meanwhile. */
const FILES_PER_TURN = 500;
const LARGE_PROJECT_FILES = 10_000;
const LOOK_AHEAD_MS = 3000;
const PROJECT_HAS = 'The project has';

/** The files of a project that travel, as they were on the disk at the last look. */
export class LocalTree {
  readonly files = new Map<string, LocalFile>();
  listing: Listing = { paths: new Set(), sparse: new Set() };
  readonly #watcher: Watcher | undefined;
  /** Touched paths that turned out not to travel, so that a growing log does not pass for a change each time. */
  readonly #unlisted = new Set<string>();
  #isWhole = false;
  #ahead: { rules: IgnoreRules; at: number; done: Promise<void> } | undefined;
  /** A refresh has taken changes from the watcher. Whoever sends them resets this. */
  hasUnsent = false;

  constructor(
    private readonly root: string,
    watches: boolean,
  ) {
    this.#watcher = watches ? new Watcher(root) : undefined;
  }

  /** Starts the next refresh now. Only for a copy that is new, where no other sync can have changed the base. */
  lookAhead(rules: IgnoreRules): void {
    this.#ahead = { rules, at: Date.now(), done: this.#look(rules) };
    this.#ahead.done.catch(dropError('listing a project ahead of time'));
  }

  async refresh(rules: IgnoreRules): Promise<void> {
    const ahead = this.#ahead;
    this.#ahead = undefined;
    if (ahead?.rules === rules && Date.now() - ahead.at < LOOK_AHEAD_MS) return ahead.done;
    if (ahead) await Promise.allSettled([ahead.done]);
    return this.#look(rules);
  }

  /** git always says which names there are. A watcher only spares the look at files that nothing has touched. */
  async #look(rules: IgnoreRules): Promise<void> {
    const wasWhole = this.#isWhole;
    this.#isWhole = false;
    await this.#watcher?.hearAll();
    const heard = [...(this.#watcher?.touched ?? [])];
    this.hasUnsent ||= this.#anyHasChanged(heard);
    const touched = this.#watcher?.take();
    const [listing, before] = [await rules.list(), this.listing];
    const { paths } = listing;
    if (paths.size > MAX_FILES) checkLimits(PROJECT_HAS, new Map([...paths].map((path) => [path, null])));
    if (paths.size > LARGE_PROJECT_FILES) await keepHeapSmall();
    const toLookAt = touched && wasWhole ? this.#mayHaveChanged(touched, listing, before) : paths;
    for (const path of this.files.keys()) if (!paths.has(path)) this.files.delete(path);
    const disk = new LocalFiles(this.root);
    for (const path of heard) if (!paths.has(path) && disk.look(path)) this.#unlisted.add(path);
    this.#watcher?.follow('');
    let count = 0;
    for (const path of toLookAt) {
      this.#watcher?.follow(parentOf(path));
      this.#record(path, disk.file(path));
      if (++count % FILES_PER_TURN === 0) await nextTurn();
    }
    checkLimits(PROJECT_HAS, this.files);
    [this.listing, this.#isWhole] = [listing, true];
  }

  /** For a path that a pull has just changed. */
  notice(path: string): LocalFile | undefined {
    for (const folder of foldersAbove(path)) this.#unlisted.add(folder);
    this.#record(path, new LocalFiles(this.root).file(path));
    return this.files.get(path);
  }

  async hasSeenChanges(): Promise<boolean> {
    await this.#watcher?.hearAll();
    return this.hasUnsent || this.#anyHasChanged([...(this.#watcher?.touched ?? [])]);
  }

  #anyHasChanged(touched: readonly string[]): boolean {
    const disk = new LocalFiles(this.root);
    return touched.some((path) => {
      const known = this.files.get(path);
      if (known) return known.stamp !== disk.file(path)?.stamp;
      return !isReserved(path) && !this.#unlisted.has(path) && disk.look(path) !== undefined;
    });
  }

  close(): void {
    this.#watcher?.close();
    this.#isWhole = false;
  }

  #mayHaveChanged(touched: ReadonlySet<string>, listing: Listing, before: Listing): string[] {
    const added = listing === before ? [] : [...listing.paths].filter((path) => !before.paths.has(path));
    return [...added, ...[...touched].filter((path) => listing.paths.has(path))];
  }

  #record(path: string, file: LocalFile | undefined): void {
    if (file) this.files.set(path, file);
    else this.files.delete(path);
  }
}
