import { posix } from 'node:path';
import { EnvhopError } from '../base/error.ts';
import { plainLine } from '../base/text.ts';
import { importFiles, listContents } from '../machine/stores.ts';
import { findContainer } from './container.ts';
import { agentOf, isClaudeAttachment } from './files.ts';
import type { Host } from './host.ts';
import type { SandboxName } from './name.ts';
import { ensureStore } from './store.ts';

/** Copies the conversations in an agent's home on the host into a store. Nothing is overwritten or moved. */
export async function importState(host: Host, name: SandboxName, folder: string) {
  const source = await host.machine.resolveFolder(folder);
  const { files, errors } = await listContents(host.machine, source, { own: true });
  if (errors[0]) throw new EnvhopError('failed', `Nothing was imported: ${plainLine(errors[0])}.`);
  const offered = files.filter((path) => agentOf(path) || isClaudeAttachment(path));
  if (offered.length === 0) {
    throw new EnvhopError(
      'invalid-input',
      `${source} holds no conversations. Name an agent's home, such as ~/.codex or ~/.claude.`,
    );
  }

  await refuseRunning(host, name);
  const store = await ensureStore(host, name);
  const held = await listContents(host.machine, store.path);
  const [obstacle] = [...held.specialFiles, ...held.errors];
  if (obstacle) {
    const where = `${plainLine(store.path)} holds a symlink, or something else that is not safe to write through`;
    throw new EnvhopError('conflict', `Nothing was imported: ${where} (${plainLine(obstacle)}). Remove it first.`);
  }
  const known = new Set(held.files.map(identityOf));
  const added = offered.filter((path) => !known.has(identityOf(path)));
  await importFiles(host.machine, source, store.path, added);
  const imported = added.filter(agentOf).length;
  return { imported, present: offered.filter(agentOf).length - imported };
}

/** Archiving moves a Codex transcript, which is still the same thread. */
const identityOf = (path: string): string => (agentOf(path) === 'codex' ? posix.basename(path) : path);

/** A running sandbox could plant a symlink between the check and the copy. */
async function refuseRunning(host: Host, name: SandboxName): Promise<void> {
  if ((await findContainer(host, name))?.state !== 'running') return;
  throw new EnvhopError(
    'busy',
    `The sandbox ${name} is running. Stop it with \`docker stop ${name}\` on its host, or remove it, and import again.`,
  );
}
