import { createHash } from 'node:crypto';
import { EnvhopError, hasCode, messageOf } from '../base/error.ts';
import { plainLine } from '../base/text.ts';
import type { Machine } from '../machine/machine.ts';
import type { Machines } from '../machine/machines.ts';
import { ensureAccount } from '../machine/sandboxes.ts';
import { physicalPaths } from '../machine/stores.ts';
import {
  type Container,
  createContainer,
  findContainer,
  INSIDE,
  removeContainer,
  sandboxTarget,
  startContainer,
} from './container.ts';
import type { Host } from './host.ts';
import { linkStore, saveToStore } from './linking.ts';
import type { SandboxName } from './name.ts';
import { ensureStore, saveRecipe } from './store.ts';

export interface SandboxRequest {
  readonly name: SandboxName;
  readonly image: string | undefined;
  readonly workspace: string | undefined;
  readonly dockerArgs: readonly string[];
  readonly variables: readonly string[];
}

type Report = (progress: string) => void;

/** Creates or reuses a sandbox, and returns the link into it once its conversations are sure to be kept. */
export async function openSandbox(
  machines: Machines,
  host: Host,
  asked: SandboxRequest,
  report: Report,
): Promise<Machine> {
  const request = { ...asked, workspace: await resolveWorkspace(host, asked.workspace) };
  const { name } = request;
  const found = await findContainer(host, name);
  if (!found && request.image === undefined) {
    throw new EnvhopError(
      'not-found',
      `${host.machine.target.id} has no sandbox ${name}. Add --image IMAGE to create it.`,
    );
  }
  const store = await ensureStore(host, name);
  const existing = found ?? (await create(host, request, report));
  if (existing) {
    refuseOtherChoices(existing, request);
    await startContainer(host, existing);
  }
  const inside = machines.to(sandboxTarget(host.machine.target, name));
  await ensureAccount({ host: host.machine, inside, name }, INSIDE);
  await linkStore(host, store, inside);
  return inside;
}

/** Removes the container, if there is one. Its store stays. */
export async function removeSandbox(
  machines: Machines,
  host: Host,
  name: SandboxName,
  report: Report,
): Promise<boolean> {
  const container = await findContainer(host, name);
  if (!container) return false;
  const inside = machines.to(sandboxTarget(host.machine.target, name));
  const opened = await startContainer(host, container)
    .then(() => inside.open())
    .catch((error) => report(`${messageOf(error)} Removing it as it is.`));
  if (opened) await saveToStore(inside);
  await inside.close();
  await removeContainer(host, container);
  return true;
}

/** Returns the container only if another envhop was quicker to create it. */
async function create(host: Host, request: SandboxRequest, report: Report): Promise<Container | undefined> {
  const { name, image = '', workspace, dockerArgs, variables } = request;
  report(`Creating the sandbox ${name} from ${plainLine(image)}.`);
  try {
    await createContainer(host, name, { image, workspace, dockerArgs, choices: digestsOf(request).join('.') });
  } catch (error) {
    const container = await findContainer(host, name);
    if (container && hasCode(error, 'conflict')) return container;
    // Docker leaves behind a container that could not start.
    if (container) await removeContainer(host, container);
    throw error;
  }
  await saveRecipe(host, name, { image, workspace, variables: [...variables] });
  return undefined;
}

const CHOICES = ['--image', '--workspace', '--docker-arg'];

/** Empty for a choice that was left out. */
const digestsOf = ({ image, workspace, dockerArgs }: SandboxRequest): string[] =>
  [image, workspace, dockerArgs.join('\0')].map((value) =>
    value ? createHash('sha256').update(value).digest('hex').slice(0, 16) : '',
  );

/** To ignore such a flag would run the command with other files, or another network, than the person thinks. */
function refuseOtherChoices({ choices, name }: Container, request: SandboxRequest): void {
  const own = choices.split('.');
  const other = CHOICES[digestsOf(request).findIndex((digest, index) => digest !== '' && digest !== own[index])];
  if (!other) return;
  throw new EnvhopError(
    'conflict',
    `The sandbox ${name} was created with another ${other}. Leave that flag out to reuse it, ` +
      `or first remove it with \`envhop sandbox rm ${name}\`, which keeps its conversations.`,
  );
}

async function resolveWorkspace(host: Host, folder: string | undefined): Promise<string | undefined> {
  if (folder === undefined) return undefined;
  const workspace = await host.machine.resolveFolder(folder);
  const { workspace: shared, state } = await physicalPaths(host.machine, workspace, host.state);
  if (!state.startsWith(shared) && !shared.startsWith(`${state}sandboxes/`)) return workspace;
  throw new EnvhopError(
    'refused',
    `The workspace ${workspace} overlaps ${plainLine(host.state)}, so the sandbox could read and change the ` +
      'history of others. Choose a narrower folder, such as one project.',
  );
}
