import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, posix } from 'node:path';
import { EnvhopError } from '../base/error.ts';
import { newNonce } from '../base/nonce.ts';
import { claimFolder } from '../base/owner.ts';
import { plainLine } from '../base/text.ts';
import { dropError } from '../base/trace.ts';
import { isLocal } from '../hops/target.ts';
import type { Machine } from '../machine/machine.ts';
import { fetchFolder, sendFolder } from '../machine/store-transfer.ts';
import { type Contents, importFiles, listContents } from '../machine/stores.ts';
import { findContainer } from './container.ts';
import { agentOf, isClaudeAttachment, THREAD_NAMES } from './files.ts';
import type { Host } from './host.ts';
import type { SandboxName } from './name.ts';
import { ensureStore, saveRecipe } from './store.ts';

/** An agent's home, or a store. */
export interface Source {
  readonly machine: Machine;
  readonly folder: string;
  /** What the sandbox of that store was created from. */
  readonly image?: string | undefined;
}

export interface Imported {
  readonly added: number;
  /** The store had their beginning, and now has the rest. */
  readonly extended: number;
  readonly present: number;
  /** Of those present, the paths of the ones that are longer in the source, but are not a continuation. */
  readonly diverged: readonly string[];
  /** The source's image, if the sandbox had none and now has that. */
  readonly image: string | undefined;
}

/** Copies conversations into a store. Nothing that the store holds is lost, and the source does not change. */
export async function importState(host: Host, name: SandboxName, given: Source): Promise<Imported> {
  const source = { ...given, folder: await given.machine.resolveFolder(given.folder) };
  const theirs = await listSource(source);
  await refuseRunning(host, name);
  const store = await ensureStore(host, name);
  const ours = await listContents(host.machine, store.path);
  const [obstacle] = [...ours.specialFiles, ...ours.errors];
  if (obstacle) {
    const where = `${plainLine(store.path)} holds a symlink, or something else that is not safe to write through`;
    throw new EnvhopError('conflict', `Nothing was imported: ${where} (${plainLine(obstacle)}). Remove it first.`);
  }
  const known = new Set(ours.files.map(identityOf));
  const added = theirs.files.filter((path) => !known.has(identityOf(path)));
  const longer = theirs.files.filter(
    (path) => (theirs.stamps.get(path)?.bytes ?? 0) > (ours.stamps.get(path)?.bytes ?? Number.POSITIVE_INFINITY),
  );
  const paths = [...added, ...longer];
  const refused = await withCopyOnHost(host, name, source, { ...theirs, files: paths }, (folder) =>
    importFiles(host.machine, folder, store.path, paths),
  );

  const image = store.recipe.image === undefined ? source.image : undefined;
  if (image) await saveRecipe(host, name, { ...store.recipe, image, dockerArgs: [] });
  const diverged = longer.filter((path) => agentOf(path) && refused.includes(path));
  const counts = { added: countOf(added), extended: countOf(longer) - diverged.length };
  return { ...counts, present: countOf(theirs.files) - counts.added - counts.extended, diverged, image };
}

const countOf = (paths: readonly string[]): number => paths.filter(agentOf).length;

/** Archiving moves a Codex transcript, which is still the same thread. */
const identityOf = (path: string): string => (agentOf(path) === 'codex' ? posix.basename(path) : path);

async function listSource({ machine, folder }: Source): Promise<Contents> {
  // The links in an agent's home are the person's own. Those in a store are the sandbox's.
  const contents = await listContents(machine, folder, { own: posix.basename(folder) !== 'history' });
  if (contents.errors[0]) throw new EnvhopError('failed', `Nothing was imported: ${plainLine(contents.errors[0])}.`);
  const files = contents.files.filter((path) => agentOf(path) || isClaudeAttachment(path));
  if (files.length > 0) return { ...contents, files };
  throw new EnvhopError(
    'invalid-input',
    `${plainLine(folder)} on ${machine.target.id} holds no conversations. Name an agent's home, such as ~/.codex or ` +
      '~/.claude, or a store, which `envhop sandbox ls --json` shows.',
  );
}

/** A running sandbox could plant a symlink between the check and the copy. */
async function refuseRunning(host: Host, name: SandboxName): Promise<void> {
  if ((await findContainer(host, name))?.state !== 'running') return;
  throw new EnvhopError(
    'busy',
    `The sandbox ${name} is running. Stop it with \`docker stop ${name}\` on its host, or remove it, and import again.`,
  );
}

/** Gives `work` a folder on the host that has these files of the source. */
async function withCopyOnHost<Result>(
  { machine, root }: Host,
  name: SandboxName,
  source: Source,
  { files: paths, stamps }: Contents,
  work: (folder: string) => Promise<Result>,
): Promise<Result> {
  if (source.machine.target.id === machine.target.id) return work(source.folder);
  const here = await mkdtemp(join(tmpdir(), 'envhop-'));
  const there = `${root}/${name}/incoming.${newNonce()}`;
  try {
    claimFolder(here);
    await fetchFolder(source.machine, { folder: source.folder, paths, stamps, optional: [THREAD_NAMES] }, here);
    if (isLocal(machine.target)) return await work(here);
    await sendFolder(machine, here, there);
    return await work(there);
  } finally {
    await rm(here, { recursive: true, force: true });
    await machine.remove(there, { recursive: true, force: true }).catch(dropError('removing what an import brought'));
  }
}
