// This machine's git decides what is ignored, also in a folder that is no repository.
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { git } from './git.ts';
import { LocalFiles } from './local-files.ts';
import { childOf, folded, isReserved, isWithin, nameOf, onDisk, parentOf, toText } from './paths.ts';
import type { Project } from './project.ts';
import { globsOf, matcherOf, type WorkspaceSettings } from './settings.ts';

/** The names that may travel. Some may be missing on the disk. */
export interface Listing {
  readonly paths: Set<string>;
  /** Tracked, but outside a sparse checkout. */
  readonly sparse: Set<string>;
}

/** The text of `.gitignore` files as they would be, or `null` for one that would be gone. */
export type RuleChanges = ReadonlyMap<string, Buffer | null>;

export const isRuleFile = (path: string): boolean => folded(nameOf(path)) === '.gitignore';

export class IgnoreRules {
  /** The project's own folder, and each submodule or other repository inside it. Outer ones come first. */
  repositories = [''];
  #last: { outputs: string[]; listing: Listing } | undefined;
  readonly #isIncluded: (path: string) => boolean;
  readonly #isExcluded: (path: string) => boolean;

  constructor(
    private readonly project: Project,
    readonly settings: WorkspaceSettings,
  ) {
    this.#isIncluded = matcherOf(settings.include);
    this.#isExcluded = matcherOf(settings.exclude);
  }

  /** Returns the same object for as long as git lists the same names. */
  async list(): Promise<Listing> {
    const outputsOf = (repository: string) =>
      Promise.all([
        this.#git(repository, ['ls-files', '-z', '-t', '--stage']),
        this.#git(repository, ['ls-files', '-z', '--others', '--exclude-standard']),
        this.#included(repository),
      ]);
    const own = await outputsOf('');
    if (this.#last?.outputs.every((output, index) => output === own[index])) return this.#last.listing;
    const listing = { paths: new Set<string>(), sparse: new Set<string>() };
    const repositories = [''];
    const files = new LocalFiles(this.project.root);
    let hasInner = false;
    const add = (path: string) => isReserved(path) || this.#isExcluded(path) || listing.paths.add(path);
    const enter = (path: string) => {
      hasInner = true;
      const isRepository = files.look(childOf(path, '.git')) !== undefined && !this.#isExcluded(childOf(path, '_'));
      if (isRepository && !repositories.includes(path)) repositories.push(path);
    };
    for (const repository of repositories) {
      const [tracked, others, included] = repository ? await outputsOf(repository) : own;
      for (const line of namesIn(tracked)) {
        const path = childOf(repository, line.slice(line.indexOf('\t') + 1));
        if (line.startsWith('160000', 2)) enter(path);
        else add(path);
        if (line.startsWith('S')) listing.sparse.add(path);
      }
      for (const name of namesIn(others)) {
        if (name.endsWith('/')) enter(childOf(repository, name.slice(0, -1)));
        else add(childOf(repository, name));
      }
      for (const path of namesIn(included).map((name) => childOf(repository, name))) {
        if (!path.endsWith('/') && this.#isIncluded(path)) add(path);
      }
    }
    this.repositories = repositories;
    this.#last = hasInner ? undefined : { outputs: own, listing };
    return listing;
  }

  /** Which of these would stay where they are, if they were new. A folder is given with a final slash. */
  async ignoredAmong(paths: readonly string[], changes?: RuleChanges): Promise<Set<string>> {
    const ignored = new Set<string>();
    const asked = new Map<string, string[]>();
    for (const path of paths) {
      const isFolder = path.endsWith('/');
      if (isReserved(path) || this.#isExcluded(isFolder ? `${path}_` : path)) ignored.add(path);
      else if (isFolder ? !this.#mayIncludeWithin(path) : !this.#isIncluded(path)) {
        const repository = this.repositories.findLast((one) => one !== path && isWithin(path, one)) ?? '';
        asked.get(repository)?.push(path) ?? asked.set(repository, [path]);
      }
    }
    const shadow = changes && (await this.#shadowWith(changes));
    try {
      for (const [repository, own] of asked)
        for (const path of await this.#check(repository, own, shadow)) ignored.add(path);
    } finally {
      if (shadow) rmSync(shadow, { recursive: true, force: true });
    }
    return ignored;
  }

  /** The local files that are ignored today, and would not be after these changes. */
  async exposedBy(changes: RuleChanges): Promise<string[]> {
    const today = await this.ignoredAmong(await this.#ignoredFiles());
    const then = await this.ignoredAmong([...today], changes);
    return [...today].filter((path) => !then.has(path));
  }

  async #check(repository: string, paths: readonly string[], shadow: string | undefined): Promise<string[]> {
    // git refuses a path behind a link, so it is asked about the link.
    const files = new LocalFiles(shadow ?? this.project.root);
    const stand = (path: string) => {
      const obstacle = files.obstacleAbove(path);
      return obstacle !== undefined && files.file(obstacle) ? obstacle : path;
    };
    const start = repository ? repository.length + 1 : 0;
    const input = Buffer.from(paths.map((path) => `./${stand(path).slice(start)}\0`).join(''), 'latin1');
    const args = ['check-ignore', '--no-index', '--stdin', '-z', '--verbose', '--non-matching'];
    const fields = (await this.#git(repository, args, { input, shadow })).split('\0');
    return paths.filter((path, index) => {
      const pattern = fields[index * 4 + 2] ?? '';
      // "a/*" seems to match the folder "a/", though a later line can bring back what that holds.
      return pattern !== '' && !pattern.startsWith('!') && !(path.endsWith('/') && /(^|\/)\*+$/.test(pattern));
    });
  }

  /** git's list of the files that `include` may mean. */
  async #included(repository: string): Promise<string> {
    if (this.settings.include.length === 0) return '';
    // In a repository further in, the patterns start too far out for git.
    const globs = repository ? [] : globsOf(this.settings.include).map((glob) => `:(glob)${glob}`);
    return this.#git(repository, ['ls-files', '-z', '--others', '--', ...globs]);
  }

  #mayIncludeWithin(folder: string): boolean {
    const starts = globsOf(this.settings.include).map((glob) => /^[^*?[]*/.exec(glob)?.[0] ?? '');
    const text = toText(folder);
    return (
      this.#isIncluded(`${folder}_`) ||
      starts.some((start) => start !== '' && (start.startsWith(text) || text.startsWith(start)))
    );
  }

  async #ignoredFiles(): Promise<string[]> {
    const lists = this.repositories.map(async (repository) => {
      const args = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard'];
      return namesIn(await this.#git(repository, args)).map((name) => childOf(repository, name.replace(/\/$/, '/_')));
    });
    return (await Promise.all(lists)).flat();
  }

  /** A folder with nothing but the project's `.gitignore` files, as they would be. */
  async #shadowWith(changes: RuleChanges): Promise<string> {
    const files = new LocalFiles(this.project.root);
    const texts = new Map<string, Buffer | null | undefined>();
    for (const repository of this.repositories) {
      const names = namesIn(
        await this.#git(repository, ['ls-files', '-z', '--cached', '--others', '--', ':(glob)**/.gitignore']),
      );
      for (const path of names.map((name) => childOf(repository, name))) texts.set(path, files.read(path));
    }
    for (const [path, text] of changes) texts.set(childOf(parentOf(path), '.gitignore'), text);
    const shadow = mkdtempSync(join(this.project.stateFolder, 'temporary-'));
    for (const repository of this.repositories) mkdirSync(onDisk(shadow, repository), { recursive: true });
    for (const [path, text] of texts) {
      if (!text) continue;
      mkdirSync(onDisk(shadow, parentOf(path)), { recursive: true });
      writeFileSync(onDisk(shadow, path), text);
    }
    return shadow;
  }

  #git(repository: string, args: readonly string[], { input, shadow }: { input?: Buffer; shadow?: string } = {}) {
    const folder = join(this.project.root, toText(repository));
    const workTree = shadow ? join(shadow, toText(repository)) : folder;
    const gitFolder = repository || this.project.isRepository ? join(folder, '.git') : this.#emptyRepository();
    return git(workTree, [`--git-dir=${gitFolder}`, `--work-tree=${workTree}`, ...args], {
      input,
      accepts: input ? [1] : [],
    });
  }

  #emptyRepository(): string {
    const folder = join(this.project.stateFolder, 'empty.git');
    if (existsSync(join(folder, 'HEAD'))) return folder;
    for (const name of ['objects', 'refs']) mkdirSync(join(folder, name), { recursive: true, mode: 0o700 });
    writeFileSync(join(folder, 'HEAD'), 'ref: refs/heads/main\n');
    return folder;
  }
}

const namesIn = (output: string): string[] => output.split('\0').slice(0, -1);
