// Brings what is known of a copy up to date from scans.
import type { Scan } from '../machine/folder-sync.ts';
import { type CopyState, isFolder, isIgnoredFolder, MARKS } from './copy-state.ts';
import type { IgnoreRules } from './ignore-rules.ts';
import type { LocalTree } from './local-tree.ts';
import type { OpenCopy } from './open-copy.ts';
import { childOf, foldersAbove, isReserved, parentOf } from './paths.ts';
import { LINK } from './version.ts';

/** Each folder that a scan skips slows it a little, so only the large ones are. */
const SKIPPED = { fromEntries: 100, atMost: 20 };
const MAX_FURTHER_SCANS = 3;
const MAX_NAMED_PATHS = 500;

export class RemoteChanges {
  #foldersInUse: Set<string> | undefined;

  constructor(
    private readonly copy: OpenCopy,
    private readonly rules: IgnoreRules,
    private readonly tree: LocalTree,
  ) {}

  get #state(): CopyState {
    return this.copy.state;
  }

  /** Takes in a sync's scan, and looks again at what that leaves open. */
  async follow(scan: Scan): Promise<void> {
    const { facts } = this.#state;
    let open = [...facts.doubtful, ...(await this.#absorb(scan))];
    for (let round = 0; open.length > 0 && round < MAX_FURTHER_SCANS; round++) {
      const paths = open.filter((path) => !foldersAbove(path).some((folder) => this.#state.remote(folder)));
      if (paths.length === 0) break;
      open = await this.#absorb(await this.copy.scanAgain(paths.length > MAX_NAMED_PATHS ? [''] : paths));
    }
    Object.assign(facts, { since: scan.now, doubtful: open.length > MAX_NAMED_PATHS ? [''] : open });
  }

  /** Has later scans skip the ignored folders among these, the fullest first. */
  async skipIgnored({ entries, listings }: Scan): Promise<void> {
    const folders = [...entries].flatMap(([path, { kind }]) => (path && kind === 'folder' ? `${path}/` : []));
    const ignored = await this.rules.ignoredAmong(folders);
    const outermost = folders
      .filter((folder) => ignored.has(folder) && !ignored.has(`${parentOf(folder.slice(0, -1))}/`))
      .map((folder) => folder.slice(0, -1))
      .filter((folder) => !this.#isInUse(folder))
      .sort((a, b) => (listings.get(b)?.size ?? 0) - (listings.get(a)?.size ?? 0));
    for (const folder of outermost) this.#state.others.set(folder, MARKS.ignoredFolder);
    this.#skip(outermost);
  }

  /** Forgets all that is inside these folders. */
  ignoreFolders(folders: readonly string[], mark: string): void {
    const state = this.#state;
    const unused = new Set(folders.filter((folder) => !this.#isInUse(folder)));
    if (unused.size === 0) return;
    for (const folder of unused) state.others.set(folder, mark);
    const isInside = inheriting((folder) => unused.has(folder));
    for (const table of [state.there, state.others]) {
      for (const path of table.keys()) if (isInside(parentOf(path))) table.delete(path);
    }
  }

  /** Returns the paths that need a look of their own. */
  async #absorb(scan: Scan): Promise<string[]> {
    const state = this.#state;
    this.#forgetDeleted(scan);
    const reopened = await this.#applyIgnoreRules(scan);
    const isHidden = inheriting((folder) => isIgnoredFolder(state.others.get(folder)));
    const replaced = new Set<string>();
    const hiddenCounts = new Map<string, number>();
    for (const [path, { kind, mode, size, inode }] of scan.entries) {
      const mark = state.others.get(path);
      if (path && isHidden(parentOf(path))) {
        const folder = foldersAbove(path).find(isHidden) ?? '';
        hiddenCounts.set(folder, (hiddenCounts.get(folder) ?? 0) + 1);
      } else if (isReserved(path) || mark === (kind === 'folder' ? MARKS.ignoredFolder : MARKS.ignoredFile)) continue;
      else if (kind === 'file' || kind === 'link') {
        state.others.delete(path);
        const hash = (kind === 'file' && scan.hashes.get(path)) || '';
        state.setRemote(path, { mode: kind === 'link' ? LINK : mode, size, hash });
      } else if (kind === 'other' || mark !== MARKS.selfIgnored) {
        state.setRemote(path, null);
        const newMark = kind === 'folder' ? inode : MARKS.special;
        if (mark !== newMark) replaced.add(path);
        if (mark !== newMark) state.others.set(path, newMark);
      }
    }
    this.#skip([...hiddenCounts].flatMap(([folder, count]) => (count >= SKIPPED.fromEntries ? folder : [])));

    // What a folder held when it was moved keeps its old times.
    const unseen = [...scan.listings].flatMap(([folder, paths]) => {
      const isKnown = (path: string) => !replaced.has(folder) && (state.remote(path) || state.others.has(path));
      const isUnseen = (path: string) => !scan.entries.has(path) && !isKnown(path) && !isReserved(path);
      return isHidden(folder) ? [] : [...paths].filter((path) => parentOf(path) === folder && isUnseen(path));
    });
    return [...reopened, ...unseen.filter((path) => !state.facts.skipped.includes(path))];
  }

  /** Only a folder's listing shows a deletion. What a scan fails to report may just be unreadable. */
  #forgetDeleted({ listings, entries }: Scan): void {
    if (listings.size === 0) return;
    const state = this.#state;
    const isMissing = (path: string) => path !== '' && listings.get(parentOf(path))?.has(path) === false;
    const isEmptied = inheriting((folder) => isMissing(folder) || (entries.get(folder)?.kind ?? 'folder') !== 'folder');
    const isGone = (path: string) => path !== '' && (isMissing(path) || isEmptied(parentOf(path)));
    for (const table of [state.base, state.there]) {
      for (const path of table.keys()) if (isGone(path) && state.remote(path)) state.setRemote(path, null);
    }
    for (const [path, mark] of state.others) {
      const isOtherKind = entries.has(path) && isFolder(mark) !== (entries.get(path)?.kind === 'folder');
      const lostRules = mark === MARKS.selfIgnored && listings.get(path)?.has(childOf(path, '.gitignore')) === false;
      if (isGone(path) || isOtherKind || lostRules) state.others.delete(path);
    }
  }

  /** Asks this machine's rules about all that is only there. Returns what is no longer ignored. */
  async #applyIgnoreRules({ entries }: Scan): Promise<string[]> {
    const state = this.#state;
    const travels = (path: string) => state.base.has(path) || this.tree.listing.paths.has(path);
    const isHidden = inheriting((folder) => isIgnoredFolder(state.others.get(folder)));
    const asked = new Set<string>();
    const ask = (path: string, name: string) => {
      if (isHidden(parentOf(path))) return;
      asked.add(name);
      for (let above = parentOf(path); above && !asked.has(`${above}/`); above = parentOf(above))
        asked.add(`${above}/`);
    };
    for (const [path, { kind }] of entries) {
      if (kind !== 'folder' ? !travels(path) : path && !state.others.has(path))
        ask(path, kind === 'folder' ? `${path}/` : path);
    }
    for (const [path, version] of state.there) if (version && !travels(path)) ask(path, path);
    const marked = [...state.others].filter(([, mark]) => mark === MARKS.ignoredFile || isIgnoredFolder(mark));
    for (const [path, mark] of marked)
      if (mark !== MARKS.selfIgnored) ask(path, mark === MARKS.ignoredFile ? path : `${path}/`);
    const ignored = await this.rules.ignoredAmong([...asked]);

    const reopened = marked.flatMap(([path, mark]) => {
      if (mark === MARKS.ignoredFile) return travels(path) || !ignored.has(path) ? path : [];
      return this.#isInUse(path) || (mark === MARKS.ignoredFolder && !ignored.has(`${path}/`)) ? path : [];
    });
    for (const path of reopened) state.others.delete(path);
    const folders = [...ignored].flatMap((name) => (name.endsWith('/') ? name.slice(0, -1) : []));
    this.ignoreFolders(
      folders.filter((folder) => !isIgnoredFolder(state.others.get(folder))),
      MARKS.ignoredFolder,
    );
    const isNowHidden = inheriting((folder) => isIgnoredFolder(state.others.get(folder)));
    for (const path of ignored) {
      if (path.endsWith('/') || travels(path) || isNowHidden(parentOf(path))) continue;
      state.there.delete(path);
      if (state.others.get(path) !== MARKS.ignoredFile) state.others.set(path, MARKS.ignoredFile);
    }
    return reopened;
  }

  #skip(folders: readonly string[]): void {
    const { facts, others } = this.#state;
    const all = [...new Set([...folders, ...facts.skipped])];
    facts.skipped = all.filter((folder) => isIgnoredFolder(others.get(folder))).slice(0, SKIPPED.atMost);
  }

  /** An ignored folder may hold tracked or included files. */
  #isInUse(folder: string): boolean {
    if (!this.#foldersInUse) {
      const folders = new Set<string>();
      for (const paths of [this.tree.listing.paths, this.#state.base.keys()]) {
        for (const path of paths)
          for (let above = parentOf(path); !folders.has(above); above = parentOf(above)) folders.add(above);
      }
      this.#foldersInUse = folders;
    }
    return this.#foldersInUse.has(folder);
  }
}

/** Extends a test to all below a folder that passes it, and remembers its answers. */
function inheriting(test: (folder: string) => boolean): (folder: string) => boolean {
  const answers = new Map([['', false]]);
  return function passes(folder: string): boolean {
    const answer = answers.get(folder) ?? (passes(parentOf(folder)) || test(folder));
    answers.set(folder, answer);
    return answer;
  };
}
