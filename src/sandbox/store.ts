// On the host, each sandbox has:
//
//   ROOT/NAME/sandbox.json   how it was last created. The sandbox cannot see this file
//   ROOT/NAME/history/       its store, the only folder of envhop's that is mounted. Nothing in it is trusted
import * as z from 'zod';
import { EnvhopError } from '../base/error.ts';
import { plainLine } from '../base/text.ts';
import { type Host, runLongStep, runStep } from './host.ts';
import { isSandboxName, type SandboxName } from './name.ts';

const VERSION = 1;

const recipeSchema = z.object({
  image: z.string().optional(),
  workspace: z.string().optional(),
  /** Only their names. Values, and Docker's arguments, can be secrets. */
  variables: z.array(z.string()).default([]),
});

export type Recipe = z.infer<typeof recipeSchema>;

export interface Store {
  readonly name: SandboxName;
  readonly path: string;
  readonly recipe: Recipe;
}

export const storePath = ({ root }: Host, name: SandboxName): string => `${root}/${name}/history`;

const LIST = `[ -e "$1" ] || exit 0; cd "$1" || exit
for name in *; do
  [ -d "$name/history" ] && printf '%s\\000%s\\000' "$name" "$(cat "./$name/sandbox.json" 2>/dev/null)"
done; :`;

// Where file names have no letter case, two names could mean one folder.
const CREATE = `umask 077; mkdir -p "$1/$2/history" && cd "$1" || exit
for name in *; do [ "$name" = "$2" ] && exit; done
echo 'another sandbox has this name, in other letter case' >&2; exit 1`;

const WRITE = `umask 077; printf '%s\\n' "$2" >"$1.$$" && mv -f "$1.$$" "$1"`;

// Neither program follows a symlink that it finds.
const DELETE = 'rm -rf "$1" 2>/dev/null || { chmod -R u+rwx "$1"; rm -rf "$1"; }';

/** Lists every store, or only that of one name. */
export async function listStores(host: Host, only?: SandboxName): Promise<Store[]> {
  const listing = await runStep(host.machine, 'list the sandboxes', LIST, [host.root]);
  return [...listing.matchAll(/([^\0]*)\0([^\0]*)\0/g)].flatMap(([, name = '', text = '']) =>
    isSandboxName(name) && (only ?? name) === name
      ? [{ name, path: storePath(host, name), recipe: parseRecipe(text, recipePath(host, name)) }]
      : [],
  );
}

export async function requireStore(host: Host, name: SandboxName): Promise<Store> {
  const [store] = await listStores(host, name);
  if (store) return store;
  throw new EnvhopError(`${host.machine.target.id} has no history for a sandbox ${name}. See \`envhop sandbox ls\`.`);
}

/** Returns the store of this name, which is made if there is none. */
export async function ensureStore(host: Host, name: SandboxName): Promise<Store> {
  const [store] = await listStores(host, name);
  if (store) return store;
  const recipe = { variables: [] };
  await runStep(host.machine, `make a store for ${name}`, CREATE, [host.root, name]);
  await saveRecipe(host, name, recipe);
  return { name, path: storePath(host, name), recipe };
}

export async function saveRecipe(host: Host, name: SandboxName, recipe: Recipe): Promise<void> {
  const path = recipePath(host, name);
  await runStep(host.machine, `write ${path}`, WRITE, [path, JSON.stringify({ version: VERSION, ...recipe })]);
}

export async function deleteStore(host: Host, name: SandboxName): Promise<void> {
  await runLongStep(host.machine, `delete the history of ${name}`, DELETE, [`${host.root}/${name}`]);
}

const recipePath = ({ root }: Host, name: SandboxName): string => `${root}/${name}/sandbox.json`;

function parseRecipe(text: string, path: string): Recipe {
  // A store that was copied here by hand has none.
  if (text === '') return { variables: [] };
  try {
    const data: unknown = JSON.parse(text);
    if (z.object({ version: z.int() }).parse(data).version === VERSION) return recipeSchema.parse(data);
  } catch (error) {
    throw new EnvhopError(`${plainLine(path)} is damaged. Remove it; the conversations stay.`, { cause: error });
  }
  throw new EnvhopError(`${plainLine(path)} was written by a newer envhop. Update envhop.`);
}
