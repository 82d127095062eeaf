// Command lines for one turn of a Codex that nobody watches. The message goes to its stdin.

import { EnvhopError, reworded } from '../../../base/error.ts';
import { trustState } from '../hooks/trust.ts';
import { type CodexArguments, parseArguments } from '../launch/arguments.ts';
import { type CodexBinary, nativeProgram } from '../launch/binary.ts';
import { type Candidates, UnusableError, withUsableCodex } from '../launch/choose.ts';
import { appendHooks, HOOKS_ON } from '../launch/injection.ts';
import { merge, toFlags } from '../launch/overrides.ts';
import { type Plan, planLaunch } from '../launch/plan.ts';
import { withProbe } from '../launch/probe.ts';
import { readConfig } from '../launch/user-config.ts';
import type { Json } from '../protocol.ts';

export interface UnattendedTurn {
  /** In place of the Codex that envhop would find. */
  readonly program: string | undefined;
  /** The person's own, which win over the defaults here. */
  readonly flags: readonly string[];
  readonly cwd: string;
  /** Folders that the sandbox may write besides the working folder. */
  readonly writable: readonly string[];
  readonly resume: string | undefined;
  /** Opens the same conversation in the TUI, under the same settings. */
  readonly isAttached?: boolean;
}

export interface CommandHook {
  readonly matcher: string;
  readonly command: string;
}

const DEFAULTS = { approval_policy: 'never', sandbox_workspace_write: { network_access: true } };
const MERGED_FLAGS = ['--config', '--enable', '--disable'];

/** Plain Codex, with a PreToolUse hook that is known to run, and with `variables` set for its commands. */
export async function guardedExec(turn: UnattendedTurn, hook: CommandHook, variables: Record<string, string>) {
  const { args, plan } = planTurn(turn);
  const folders = turn.writable.flatMap((folder) => ['--add-dir', folder]);
  const guarded = async (binary: CodexBinary) => {
    const config = await configWithHook(binary, plan, hook, variables);
    if (typeof config === 'string')
      throw new UnusableError(`Codex at ${binary.command} would skip the guard: ${config}.`);
    return [nativeProgram(binary), ...execWords(turn, args, plan, config, 'workspace-write', folders)];
  };
  return withUsableCodex(guarded, candidatesFor(turn)).catch((error) => {
    if (!(error instanceof UnusableError)) throw error;
    const advice = 'Check for managed policy such as allow_managed_hooks_only, or update Codex.';
    throw reworded(error, `${error.message} The worker was not started. ${advice}`);
  });
}

/** The arguments of `envhop codex` for a turn in a target, where `writable` names the target's folders. */
export async function targetExec(turn: UnattendedTurn): Promise<string[]> {
  const { args, plan } = planTurn(turn);
  const { sandbox_mode: mode } = await withUsableCodex(
    (binary) => withProbe(binary, plan, plan.config, (server) => readConfig(server, plan.cwd)),
    candidatesFor(turn),
  );
  const config = merge(DEFAULTS, { sandbox_workspace_write: { writable_roots: turn.writable } }, plan.config);
  // Someone who has turned the sandbox off need not also accept that a container lacks one.
  return execWords(turn, args, plan, config, mode === 'danger-full-access' ? mode : 'workspace-write', []);
}

function planTurn({ flags, cwd }: UnattendedTurn): { args: CodexArguments; plan: Plan } {
  const args = parseArguments(['exec', ...flags]);
  const [stray] = [...args.command.slice(1), ...args.positionals];
  if (stray !== undefined)
    throw new EnvhopError('invalid-input', `Only options can be added to a worker's Codex, and "${stray}" is none.`);
  return { args, plan: { ...planLaunch(args), cwd } };
}

const candidatesFor = ({ program }: UnattendedTurn): Candidates | undefined =>
  program ? [{ command: program, packageFolder: undefined, pinned: false }] : undefined;

/** Codex remembers none of these flags, so a resume repeats them all. */
function execWords(turn: UnattendedTurn, args: CodexArguments, plan: Plan, config: Json, mode: string, more: string[]) {
  const kept = args.flags.filter(({ name }) => ![...MERGED_FLAGS, '--json'].includes(name));
  const hasMode = plan.permissions.sandbox !== undefined || plan.permissions.permissions !== undefined;
  const flags = [...(hasMode ? [] : ['--sandbox', mode]), ...more, ...kept.flatMap(({ words }) => words)];
  const resume = turn.resume ? ['resume', turn.resume] : [];
  return turn.isAttached
    ? [...resume, ...flags, ...toFlags(config)]
    : ['exec', '--json', ...flags, ...toFlags(config), ...resume, '-'];
}

/** Codex skips a hook that it does not trust without a word, so it is asked. Returns the config, or the obstacle. */
async function configWithHook(binary: CodexBinary, plan: Plan, hook: CommandHook, set: Record<string, string>) {
  const handler = { type: 'command', command: hook.command, onFailure: 'block' };
  const hooks = appendHooks(plan.config, { PreToolUse: [{ matcher: hook.matcher, hooks: [handler] }] });
  const untrusted = merge(DEFAULTS, plan.config, { hooks, shell_environment_policy: { set } });
  const list = (config: Json) => withProbe(binary, plan, config, (server) => server.listHooks(plan.cwd));
  const isOurs = ({ source, command }: { source: string; command?: string | undefined }) =>
    source === 'sessionFlags' && command === hook.command;

  const [asUserHas, { shell_environment_policy: policy }] = await withProbe(binary, plan, untrusted, (server) =>
    Promise.all([server.listHooks(plan.cwd), readConfig(server, plan.cwd)]),
  );
  const userHasHooksOn = asUserHas.some(isOurs);
  const listed = userHasHooksOn ? asUserHas : await list(merge(untrusted, HOOKS_ON));
  const state = trustState(listed, isOurs, userHasHooksOn);
  const only = policy?.include_only ?? [];
  const config = merge(untrusted, HOOKS_ON, {
    hooks: { state },
    shell_environment_policy: only.length > 0 ? { include_only: [...only, ...Object.keys(set)] } : {},
  });
  const final = listed.some(isOurs) ? (await list(config)).find(isOurs) : undefined;
  if (!final) return 'it does not load the hook';
  return final.enabled && final.trustStatus === 'trusted' ? config : 'it does not trust the hook';
}
