import { createHash } from 'node:crypto';
import { EnvhopError, hasCode, messageOf, reworded } from '../base/error.ts';
import { plainLine } from '../base/text.ts';
import type { Machine } from '../machine/machine.ts';
import type { Machines } from '../machine/machines.ts';
import { ensureAccount, prepareHome } from '../machine/sandboxes.ts';
import { physicalPaths } from '../machine/stores.ts';
import { provideAuthor } from './author.ts';
import { OWN_PROGRAMS } from './command.ts';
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
import { type Choices, type Creation, planCreation, recipeOf } from './recipe.ts';
import { adviceOnHost, ensureStore, listStores, saveRecipe } from './store.ts';

export interface SandboxRequest extends Choices {
  readonly name: SandboxName;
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
  const existing = (await findContainer(host, name)) ?? (await create(machines, host, request, report));
  const store = await ensureStore(host, name);
  if (existing) {
    refuseOtherChoices(existing, request);
    await startContainer(host, existing);
  }
  const inside = machines.to(sandboxTarget(host.machine.target, name));
  await ensureAccount({ host: host.machine, inside, name }, INSIDE);
  await linkStore(host, store, inside);
  await prepareHome(inside, INSIDE, OWN_PROGRAMS);
  await provideAuthor(machines, host.machine, inside, store.recipe.workspace);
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
async function create(
  machines: Machines,
  host: Host,
  request: SandboxRequest,
  report: Report,
): Promise<Container | undefined> {
  const { name } = request;
  const creation = await chooseCreation(host, request);
  await ensureStore(host, name);
  report([`Creating the sandbox ${name} from ${plainLine(creation.image)}.`, ...creation.notes].join(' '));
  // Flags that were added to remembered ones may be repeated alone.
  const typed = request.dockerArgs.length > 0 ? request.dockerArgs : creation.dockerArgs;
  const choices = digestsOf({ ...creation, dockerArgs: typed }).join('.');
  try {
    await createContainer(machines, host, { ...creation, name, choices }, report);
  } catch (error) {
    const container = hasCode(error, 'conflict') && (await findContainer(host, name));
    if (container) return container;
    throw error;
  }
  const recipe = recipeOf(creation, (await host.machine.open()).facts.cwd);
  await saveRecipe(host, name, recipe);
  const dropped = recipe.dropped?.filter((flag) => !creation.missing.includes(flag)) ?? [];
  if (dropped.length > 0)
    report(`Not stored for a later creation, since it could hold a secret: ${dropped.join(', ')}.`);
  return undefined;
}

async function chooseCreation(host: Host, request: SandboxRequest): Promise<Creation> {
  const { name } = request;
  const creation = planCreation(request, (await listStores(host, name))[0]?.recipe);
  if (!creation) {
    const advice = [adviceOnHost(host, name), 'Add --image IMAGE to create it.'].filter(Boolean).join(' ');
    throw new EnvhopError('not-found', `${host.machine.target.id} has no sandbox ${name}. ${advice}`);
  }
  if (creation.workspace === request.workspace) return creation;
  const workspace = await resolveWorkspace(host, creation.workspace).catch((error) => {
    throw reworded(error, `${messageOf(error)} That was the workspace of ${name}. Name another with --workspace.`);
  });
  return { ...creation, workspace };
}

const CHOICES = ['--image', '--workspace', '--docker-arg'];

/** Empty for a choice that was left out. */
const digestsOf = ({ image, workspace, dockerArgs }: Choices): string[] =>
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
