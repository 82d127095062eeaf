// What setting up a sandbox takes: `host` runs Docker, and `inside` is the container.
import LINK_HISTORY from '../../kit/link.sh';
import { EnvhopError } from '../base/error.ts';
import { scriptArgv } from '../base/script.ts';
import { parseHop } from '../hops/target.ts';
import { explainFailure } from '../link/errors.ts';
import type { Machine } from './machine.ts';
import ADD_ACCOUNT from './sh/sandboxes/add-account.sh';
import CHECK_ACCOUNT from './sh/sandboxes/check-account.sh';
import CODEX_LAUNCHER from './sh/sandboxes/codex-launcher.sh';
import CONTAINER_USER from './sh/sandboxes/container-user.sh';
import ENVHOP_STAND_IN from './sh/sandboxes/envhop-stand-in.sh';
import FIND_LIBC from './sh/sandboxes/find-libc.sh';
import FIND_WRITERS from './sh/sandboxes/find-writers.sh';
import HAS_PROGRAM from './sh/sandboxes/has-program.sh';
import INSTALL_CODEX from './sh/sandboxes/install-codex.sh';
import LINK_PROGRAM from './sh/sandboxes/link-program.sh';
import PREPARE_HOME from './sh/sandboxes/prepare-home.sh';
import WRITE_GIT_SETTINGS from './sh/sandboxes/write-git-settings.sh';
import { standalone } from './sh/standalone.ts';
import { runLongStep, runStep } from './steps.ts';

interface Places {
  readonly home: string;
  readonly workspace: string;
}

/** Runs a quick Docker command. If it fails, the error says what is wrong with Docker there. */
export async function askDocker(host: Machine, args: readonly string[]): Promise<string> {
  const { status, stdout, stderr } = await host.run(['docker', ...args]);
  if (status === 0) return stdout.toString();
  const { cause, advice } = explainFailure(parseHop('docker:any'), stderr);
  throw new EnvhopError('failed', `Cannot use Docker on ${host.target.id}: ${cause}. ${advice}`);
}

/** The value of `docker run --user` with which the host's account owns a container's files. */
export const containerUser = async (host: Machine): Promise<string> =>
  (await runStep(host, 'find the account', { script: CONTAINER_USER })).trim();

/** Gives the container's user a home, a name, and the workspace unless that is mounted. Safe to repeat. */
export async function ensureAccount(
  { host, inside, name }: { host: Machine; inside: Machine; name: string },
  { home, workspace }: Places,
): Promise<void> {
  const { stdout } = await inside.run({ script: CHECK_ACCOUNT, args: [home, workspace] });
  if (stdout.length === 0) return;
  const [uid = '', gid = '', ...missing] = stdout.toString().trim().split('\n');
  const add = scriptArgv(ADD_ACCOUNT, uid, gid, home, ...(missing.includes(workspace) ? [workspace] : []));
  await runStep(host, `make ${home} in the sandbox ${name}`, ['docker', 'exec', '--user=0', '--', name, ...add]);
}

/** Lets a login shell find `programs`, and puts there a stand-in for the `envhop guard` of a repository's hooks. */
export async function prepareHome(inside: Machine, { home, workspace }: Places, programs: string): Promise<void> {
  const args = [home, programs, standalone(ENVHOP_STAND_IN, [workspace])];
  await runStep(inside, `prepare ${home}`, { script: PREPARE_HOME, args });
}

/** Links the agents' conversations to the store, or saves there what has replaced a link. Returns what went wrong. */
export async function linkHistory(inside: Machine, verb: 'link' | 'save', store: string): Promise<string | undefined> {
  // In a shell of its own, as the Kit runs it.
  const { status, stderr } = await inside.run(scriptArgv(LINK_HISTORY, verb, store));
  return status === 0 ? undefined : stderr;
}

/** Whether a program is on PATH, or in `folder`. */
export const hasProgram = async (inside: Machine, name: string, folder: string): Promise<boolean> =>
  (await inside.run({ script: HAS_PROGRAM, args: [name, folder] })).status === 0;

/** Makes the Codex in `folder` a program in `programs`, which trusts these certificates where the image has none. */
export async function installCodex(inside: Machine, folder: string, programs: string, certificates: readonly string[]) {
  const command = { script: INSTALL_CODEX, args: [folder, programs, standalone(CODEX_LAUNCHER, [folder])] };
  await runLongStep(inside, 'install Codex', command, `${certificates.join('\n')}\n`);
}

/** The C library with which programs there are linked. */
export async function findLibc(inside: Machine): Promise<'glibc' | 'musl' | undefined> {
  const { stdout } = await inside.run({ script: FIND_LIBC });
  return (['glibc', 'musl'] as const).find((name) => stdout.includes(name));
}

export async function linkProgram(inside: Machine, program: string, folder: string): Promise<void> {
  await runStep(inside, `put a link in ${folder}`, { script: LINK_PROGRAM, args: [program, folder] });
}

export async function hasGitSettings(inside: Machine, home: string): Promise<boolean> {
  const found = await inside.describe([`${home}/.gitconfig`, `${home}/.config/git/config`]);
  return found.some(({ kind, isLink }) => isLink || kind !== 'missing');
}

export async function writeGitSettings(inside: Machine, home: string, text: string): Promise<void> {
  await runStep(inside, "name git's author", { script: WRITE_GIT_SETTINGS, args: [`${home}/.gitconfig`, text] });
}

/** Lists the processes that have one of Codex's locks open. With `end`, those that are left after all were ended. */
export async function findWriters(inside: Machine, lock: string, { end }: { end: boolean }) {
  const { stdout } = await inside.run({ script: FIND_WRITERS, args: [lock, end ? 'end' : 'list'] });
  return [...`${stdout}`.matchAll(/^(\d{1,10}) (\w+)$/gm)].map(([, pid, kind]) => ({
    pid,
    isServer: kind === 'server',
  }));
}
