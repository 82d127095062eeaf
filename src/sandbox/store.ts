// On the host, each sandbox has:
//
//   ROOT/NAME/sandbox.json   how it was last created. The sandbox cannot see this file
//   ROOT/NAME/listing.json   what the last listing found. Nor can it see this one
//   ROOT/NAME/history/       its store, the only folder of envhop's that is mounted. Nothing in it is trusted

import { EnvhopError, hasCode, messageOf } from '../base/error.ts';
import { plainLine } from '../base/text.ts';
import { parseStoredJson } from '../config/stored-json.ts';
import { createStoreFolder, deleteStoreFolder, readRecipes, writeRecipe } from '../machine/stores.ts';
import type { Host } from './host.ts';
import { lastHostOf } from './last-run.ts';
import { isSandboxName, type SandboxName } from './name.ts';
import { type Recipe, recipeSchema } from './recipe.ts';

const VERSION = 1;

export interface Store {
  readonly name: SandboxName;
  readonly path: string;
  readonly recipe: Recipe;
}

export const storePath = ({ root }: Host, name: SandboxName): string => `${root}/${name}/history`;

/** Lists every store, or only that of one name. With `onProblem`, one whose recipe cannot be read is listed without. */
export async function listStores(host: Host, only?: SandboxName, onProblem?: (message: string) => void) {
  const stores: Store[] = [];
  for (const [name, text] of await readRecipes(host.machine, host.root)) {
    if (!isSandboxName(name) || (only ?? name) !== name) continue;
    stores.push({ name, path: storePath(host, name), recipe: parseRecipe(text, recipePath(host, name), onProblem) });
  }
  return stores;
}

export async function requireStore(host: Host, name: SandboxName): Promise<Store> {
  const [store] = await listStores(host, name);
  if (store) return store;
  throw new EnvhopError(
    'not-found',
    `${host.machine.target.id} has no history for a sandbox ${name}. ${adviceOnHost(host, name) ?? 'See `envhop sandbox ls`.'}`,
  );
}

/** For a sandbox that is not found, since it last ran on another machine. */
export function adviceOnHost({ machine }: Host, name: SandboxName): string | undefined {
  const last = lastHostOf(name) ?? machine.target.id;
  return last === machine.target.id ? undefined : `It last ran on ${last}, which --on can name.`;
}

/** Returns the store of this name, which is made if there is none. */
export async function ensureStore(host: Host, name: SandboxName): Promise<Store> {
  const [store] = await listStores(host, name);
  if (store) return store;
  const recipe = { variables: [] };
  await createStoreFolder(host.machine, host.root, name);
  await saveRecipe(host, name, recipe);
  return { name, path: storePath(host, name), recipe };
}

export async function saveRecipe(host: Host, name: SandboxName, recipe: Recipe): Promise<void> {
  await writeRecipe(host.machine, recipePath(host, name), JSON.stringify({ version: VERSION, ...recipe }));
}

export async function deleteStore(host: Host, name: SandboxName): Promise<void> {
  await deleteStoreFolder(host.machine, host.root, name);
}

const recipePath = ({ root }: Host, name: SandboxName): string => `${root}/${name}/sandbox.json`;

function parseRecipe(text: string, path: string, onProblem: ((message: string) => void) | undefined): Recipe {
  try {
    // A store that was copied here by hand has none.
    if (text !== '') return parseStoredJson(text, plainLine(path), { version: VERSION, schema: recipeSchema });
  } catch (error) {
    if (!onProblem || !hasCode(error, 'unreadable-state')) throw error;
    onProblem(messageOf(error));
  }
  return { variables: [] };
}
