// The folders on a host in which sandboxes keep conversations. A sandbox can write there, so no symlink is followed.
import type { Machine } from './machine.ts';
import CREATE_STORE from './sh/stores/create-store.sh';
import DELETE_STORE from './sh/stores/delete-store.sh';
import EXCERPTS from './sh/stores/excerpts.sh';
import IMPORT_FILES from './sh/stores/import-files.sh';
import LIST_CONTENTS from './sh/stores/list-contents.sh';
import LIST_STORES from './sh/stores/list-stores.sh';
import PHYSICAL_PATHS from './sh/stores/physical-paths.sh';
import READ_LISTING from './sh/stores/read-listing.sh';
import STATE_FOLDER from './sh/stores/state-folder.sh';
import WRITE_LISTING from './sh/stores/write-listing.sh';
import WRITE_RECIPE from './sh/stores/write-recipe.sh';
import { runLongStep, runStep } from './steps.ts';

/** What changes when a file is written to. */
export interface Stamp {
  readonly bytes: number;
  /** In seconds since 1970. */
  readonly modified: number;
}

export interface Contents {
  /** Of each file whose name ends in `.jsonl`. */
  readonly stamps: ReadonlyMap<string, Stamp>;
  /** Regular files, by their path inside the folder. */
  readonly files: readonly string[];
  /** Symlinks, pipes and the like, which are never opened. */
  readonly specialFiles: readonly string[];
  /** What `find` could not read. */
  readonly errors: readonly string[];
}

/** Where an envhop that ran there would keep its state. The path may be relative. */
export const findStateFolder = (machine: Machine): Promise<string> =>
  runStep(machine, "find envhop's folder", { script: STATE_FOLDER });

/** Returns the text of each store's `sandbox.json`, or nothing for one that lacks it, by the store's name. */
export async function readRecipes(machine: Machine, root: string): Promise<Map<string, string>> {
  const listing = await runStep(machine, 'list the sandboxes', { script: LIST_STORES, args: [root] });
  return new Map([...listing.matchAll(/([^\0]*)\0([^\0]*)\0/g)].map(([, name = '', text = '']) => [name, text]));
}

export async function createStoreFolder(machine: Machine, root: string, name: string): Promise<void> {
  await runStep(machine, `make a store for ${name}`, { script: CREATE_STORE, args: [root, name] });
}

export async function writeRecipe(machine: Machine, path: string, text: string): Promise<void> {
  await runStep(machine, `write ${path}`, { script: WRITE_RECIPE, args: [path, text] });
}

export async function deleteStoreFolder(machine: Machine, root: string, name: string): Promise<void> {
  await runLongStep(machine, `delete the history of ${name}`, { script: DELETE_STORE, args: [`${root}/${name}`] });
}

/** Returns both paths with no symlink in them, and a slash behind. The state folder is made if it is missing. */
export async function physicalPaths(machine: Machine, workspace: string, state: string) {
  const paths = await runStep(machine, `use ${state}`, { script: PHYSICAL_PATHS, args: [workspace, state] });
  const [first = '', second = ''] = paths.split('\0');
  return { workspace: first, state: second };
}

/** Lists where agents keep conversations in a store or, if `own`, in a folder whose top links the person made. */
export async function listContents(machine: Machine, folder: string, { own = false } = {}): Promise<Contents> {
  const command = { script: LIST_CONTENTS, args: [folder, own ? '/' : ''] };
  const { stdout, stderr } = await runLongStep(machine, `read ${folder}`, command);
  const paths = stdout.replaceAll('//', '/').split('\0');
  const stamps = new Map<string, Stamp>();
  for (const [, bytes, modified, path = ''] of paths.pop()?.matchAll(/^(\d{1,15}) (\d{1,11}) (.*)$/gm) ?? []) {
    stamps.set(path, { bytes: Number(bytes), modified: Number(modified) });
  }
  const gap = paths.indexOf('');
  return {
    stamps,
    files: paths.slice(0, gap),
    specialFiles: paths.slice(gap).filter(Boolean),
    errors: stderr.split('\n').filter(Boolean),
  };
}

export const readListing = async (machine: Machine, path: string): Promise<string> =>
  (await runLongStep(machine, `read ${path}`, { script: READ_LISTING, args: [path] })).stdout;

export async function writeListing(machine: Machine, path: string, text: string): Promise<void> {
  await runLongStep(machine, `write ${path}`, { script: WRITE_LISTING, args: [path] }, text);
}

/**
 * Copies files of an agent's home into a store, and adds the names of their threads. No path may hold a newline.
 * Returns the paths that were not copied, since what the store has there is not their beginning.
 */
export async function importFiles(machine: Machine, source: string, store: string, paths: readonly string[]) {
  const command = { script: IMPORT_FILES, args: [source, store] };
  const { stdout } = await runLongStep(machine, `import into ${store}`, command, asLines(paths));
  return stdout.split('\n').filter(Boolean);
}

/** What the start of a transcript says. Each text is still as JSON has it, and the prompt may end anywhere. */
export interface Excerpt {
  /** Empty for Claude Code, whose id is the file's name. */
  readonly id: string | undefined;
  readonly timestamp: string | undefined;
  readonly prompt: string | undefined;
  readonly isSubagent: boolean;
  /** The bytes ran out before a prompt. */
  readonly isCut: boolean;
}

/** Reads the first `bytes` of each transcript where it lies. No path may hold white space or quotes. */
export async function readExcerpts(machine: Machine, store: string, paths: ReadonlySet<string>, bytes: number) {
  const command = { script: EXCERPTS, args: [store, String(bytes)] };
  const { stdout } = await runLongStep(machine, `read ${store}`, command, asLines([...paths]));
  const excerpts: [path: string, excerpt: Excerpt][] = [];
  for (const text of stdout.split(/^==> /m)) {
    const path = text.slice(0, text.indexOf(' <=='));
    // A file can hold a line that reads like a heading.
    if (paths.has(path)) excerpts.push([path, parseExcerpt(text)]);
  }
  return excerpts;
}

const parseExcerpt = (text: string): Excerpt => ({
  id: text.includes('\nid\n') ? '' : /\nid "id": *"([^\n]+)"\n/.exec(text)?.[1],
  timestamp: /\nstarted "timestamp": *"(.*)"\n/.exec(text)?.[1],
  prompt: /\nprompt ([^\n]*)/.exec(text)?.[1],
  isSubagent: text.includes('\nsubagent\n'),
  isCut: text.endsWith('\nmore\n'),
});

const asLines = (paths: readonly string[]): string => paths.map((path) => `${path}\n`).join('');
