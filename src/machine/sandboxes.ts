// What setting up a sandbox takes: `host` runs Docker, and `inside` is the container.
import LINK_HISTORY from '../../kit/link.sh';
import { EnvhopError } from '../base/error.ts';
import { scriptArgv } from '../base/script.ts';
import { parseHop } from '../hops/target.ts';
import { explainFailure } from '../link/errors.ts';
import type { Machine } from './machine.ts';
import type { Result } from './programs.ts';
import ADD_ACCOUNT from './sh/sandboxes/add-account.sh';
import CHECK_ACCOUNT from './sh/sandboxes/check-account.sh';
import CODEX_LAUNCHER from './sh/sandboxes/codex-launcher.sh';
import DOCKER_RUN from './sh/sandboxes/docker-run.sh';
import HAS_PROGRAM from './sh/sandboxes/has-program.sh';
import INSTALL_CODEX from './sh/sandboxes/install-codex.sh';
import { standalone } from './sh/standalone.ts';
import { runLongStep, runStep } from './steps.ts';

/** Runs a quick Docker command. If it fails, the error says what is wrong with Docker there. */
export async function askDocker(host: Machine, args: readonly string[]): Promise<string> {
  const { status, stdout, stderr } = await host.run(['docker', ...args]);
  if (status === 0) return stdout.toString();
  const { cause, advice } = explainFailure(parseHop('docker:any'), stderr);
  throw new EnvhopError('failed', `Cannot use Docker on ${host.target.id}: ${cause}. ${advice}`);
}

/** `docker run`, as the user whose files the host's account owns. */
export const runContainer = (host: Machine, args: readonly string[]): Promise<Result> =>
  host.runLong({ script: DOCKER_RUN, args });

/** Gives the container's user a home, a name, and the workspace unless that is mounted. Safe to repeat. */
export async function ensureAccount(
  { host, inside, name }: { host: Machine; inside: Machine; name: string },
  { home, workspace }: { home: string; workspace: string },
): Promise<void> {
  const { stdout } = await inside.run({ script: CHECK_ACCOUNT, args: [home, workspace] });
  if (stdout.length === 0) return;
  const [uid = '', gid = '', ...missing] = stdout.toString().trim().split('\n');
  const add = scriptArgv(ADD_ACCOUNT, uid, gid, home, ...(missing.includes(workspace) ? [workspace] : []));
  await runStep(host, `make ${home} in the sandbox ${name}`, ['docker', 'exec', '--user=0', '--', name, ...add]);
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
