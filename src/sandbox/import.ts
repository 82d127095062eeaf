import { posix } from 'node:path';
import { EnvhopError } from '../base/error.ts';
import { plainLine } from '../base/text.ts';
import { findContainer } from './container.ts';
import { agentOf, isClaudeAttachment, listContents } from './files.ts';
import { type Host, runLongStep } from './host.ts';
import type { SandboxName } from './name.ts';
import { ensureStore } from './store.ts';

/** SOURCE STORE, with paths on stdin. Each file appears whole, with its time, by which `--last` sorts. */
const COPY = `part=$2/../import.$$; index=session_index.jsonl; trap 'rm -f "$part"' EXIT
[ ! -L "$2/$index" ] && { [ ! -e "$2/$index" ] || [ -f "$2/$index" ]; } ||
  { echo "$2/$index is no plain file; remove it first" >&2; exit 1; }
while IFS= read -r path; do
  [ -d "$2/\${path%/*}" ] || mkdir -p "$2/\${path%/*}" || exit
  cp -p "$1/$path" "$part" && { [ -w "$part" ] || chmod u+w "$part"; } && mv -n "$part" "$2/$path" || exit
done
[ -f "$1/$index" ] || exit 0
: >>"$2/$index" && awk "$3" "$2/$index" added=1 "$1/$index" >"$part" && mv -f "$part" "$2/$index"`;

/** Adds the names of threads that have none in the store. */
const MERGE_NAMES = `{ id = match($0, /"id": *"[^"]*"/) ? substr($0, RSTART, RLENGTH) : "" }
!added { known[id]; print; next }
id != "" && !(id in known)`;

/** Copies the conversations in an agent's home on the host into a store. Nothing is overwritten or moved. */
export async function importState(host: Host, name: SandboxName, folder: string) {
  const source = await host.machine.resolveFolder(folder);
  const { files, complaints } = await listContents(host.machine, source, { own: true });
  if (complaints[0]) throw new EnvhopError(`Nothing was imported: ${plainLine(complaints[0])}.`);
  const offered = files.filter((path) => agentOf(path) || isClaudeAttachment(path));
  if (offered.length === 0) {
    throw new EnvhopError(`${source} holds no conversations. Name an agent's home, such as ~/.codex or ~/.claude.`);
  }

  await refuseRunning(host, name);
  const store = await ensureStore(host, name);
  const held = await listContents(host.machine, store.path);
  const [obstacle] = [...held.oddities, ...held.complaints];
  if (obstacle) {
    const where = `${plainLine(store.path)} holds a symlink, or something else that is not safe to write through`;
    throw new EnvhopError(`Nothing was imported: ${where} (${plainLine(obstacle)}). Remove it first.`);
  }
  const known = new Set(held.files.map(identityOf));
  const added = offered.filter((path) => !known.has(identityOf(path)));
  const input = added.map((path) => `${path}\n`).join('');
  await runLongStep(host.machine, `import into ${name}`, COPY, [source, store.path, MERGE_NAMES], input);
  const imported = added.filter(agentOf).length;
  return { imported, present: offered.filter(agentOf).length - imported };
}

/** Archiving moves a Codex transcript, which is still the same thread. */
const identityOf = (path: string): string => (agentOf(path) === 'codex' ? posix.basename(path) : path);

/** A running sandbox could plant a symlink between the check and the copy. */
async function refuseRunning(host: Host, name: SandboxName): Promise<void> {
  if ((await findContainer(host, name))?.state !== 'running') return;
  throw new EnvhopError(
    `The sandbox ${name} is running. Stop it with \`docker stop ${name}\` on its host, or remove it, and import again.`,
  );
}
