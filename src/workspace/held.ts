// A target is not trusted. What would make this machine run something by itself comes home only after a yes.
import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { git } from './git.ts';
import { folded, isReserved, isWithin, parentOf, toBytes, toText } from './paths.ts';
import type { Project } from './project.ts';

/** Files and folders, at any depth. */
const RUNNING_NAMES = new Set([
  ...['.claude', '.codex', '.cursor', '.gemini', '.opencode', 'opencode.json', 'opencode.jsonc', '.mcp.json'],
  ...['.vscode', '.idea', '.zed', '.devcontainer', '.devcontainer.json', '.exrc', '.nvim.lua', '.dir-locals.el'],
  ...['.envrc', '.direnv', '.mise.toml', 'mise.toml'],
  ...['.gitattributes', '.gitmodules', '.husky', '.pre-commit-config.yaml', 'lefthook.yml', '.lefthook.yml'],
  ...['envhop.toml', 'control-room.json'],
]);

const RUNS_HERE = 'it can make this machine run something';
const LEAVES_PROJECT = 'it is a link that leaves the project';

/** Says which changes are held, and why. */
export class Holds {
  /** `places` are held under whatever name, and are folded. */
  private constructor(
    private readonly root: string,
    private readonly places: readonly string[],
  ) {}

  /** `links` are the project's symbolic links, and `repositories` the folders that have hooks. */
  static async of(project: Project, repositories: readonly string[], links: readonly string[]): Promise<Holds> {
    const { root } = project;
    const hookFolders = await Promise.all(
      repositories
        .filter((repository) => repository || project.isRepository)
        .map(async (repository) => {
          const folder = join(root, toText(repository));
          return resolve(folder, toText(await git(folder, ['rev-parse', '--git-path', 'hooks'])).replace(/\n$/, ''));
        }),
    );
    const hooks = hookFolders.flatMap((folder) => [folder, ...namesIn(folder).map((name) => join(folder, name))]);
    // What a held name leads to is run just the same.
    const named = [...RUNNING_NAMES, ...links.filter(hasRunningName).map(toText)].map((path) => join(root, path));
    const places = [...hooks, ...hooks.map(realPathOf), ...named.map(realPathOf)].map((path) => relative(root, path));
    const inside = places.filter((path) => path !== '' && !isOutside(path));
    return new Holds(root, [...new Set(inside.map((path) => folded(toBytes(path))))]);
  }

  /** `link` is the text of a symbolic link that would be at that path. */
  reasonFor(path: string, link?: string): string | undefined {
    if (this.#runs(path)) return RUNS_HERE;
    if (link === undefined) return undefined;
    // A link in the place of a folder on the way to a held one would choose what that holds.
    if (this.places.some((place) => isWithin(place, folded(path)))) return RUNS_HERE;
    // After a name, ".." goes up from wherever that name leads, which a later pull could change.
    if (link.startsWith('/') || /(^|\/)\.\.(\/|$)/.test(link.replace(/^(\.\.?(\/+|$))*/, ''))) return LEAVES_PROJECT;
    const destination = relative(this.root, realPathOf(resolve(this.root, toText(parentOf(path)), toText(link))));
    const climbs = /^(\.\.?(\/+|$))*/.exec(link)?.[0].split('..').length ?? 1;
    const leaves = isOutside(destination) || climbs > path.split('/').length || isReserved(toBytes(destination));
    return leaves ? LEAVES_PROJECT : undefined;
  }

  #runs(path: string): boolean {
    const name = folded(path);
    // With a file named HEAD a folder can pass for a repository, whose config git would then obey.
    return hasRunningName(path) || /(^|\/)head$/.test(name) || this.places.some((place) => isWithin(name, place));
  }
}

const hasRunningName = (path: string): boolean =>
  folded(path)
    .split('/')
    .some((name) => RUNNING_NAMES.has(name));

const isOutside = (path: string): boolean => path === '..' || path.startsWith('../');

const namesIn = (folder: string): string[] => (existsSync(`${folder}/.`) ? readdirSync(folder) : []);

/** Follows links as far as the path exists. */
function realPathOf(path: string): string {
  if (existsSync(path)) return realpathSync(path);
  return path === dirname(path) ? path : join(realPathOf(dirname(path)), relative(dirname(path), path));
}
