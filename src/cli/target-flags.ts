import { requireGrant } from '../actions/enter.ts';
import { EnvhopError } from '../base/error.ts';
import { plainLine } from '../base/text.ts';
import { resolvePattern, resolveTarget } from '../hops/names.ts';
import { patternOf } from '../hops/pattern.ts';
import { isLocal } from '../hops/target.ts';
import { refuseAgent } from '../policy/agent.ts';
import type { LaunchOptions } from '../threads/launch-options.ts';
import { readWorkerSettings } from '../workers/guard/worker-settings.ts';
import { type Command, repeatable } from './command.ts';
import { UsageError } from './usage.ts';

/** Declares where agents may create leases, and where the first conversation starts, for every launcher and `mcp`. */
export function declareTargetFlags(command: Command): Command {
  return command
    .option(
      '--create <pattern>',
      'Let agents create leases in the matching targets in this run; repeatable',
      repeatable,
    )
    .option('--target <target>', 'Start in this target, and allow it for this run')
    .option('--bring', 'Take the project around this folder along, start in its copy, and sync the two')
    .option('--target-cwd <dir>', 'The working folder there')
    .option('--target-env <name=value>', 'A variable for the commands that run there; repeatable', repeatable);
}

type Flag = '--allow' | '--unconfined' | '--create' | '--target' | '--target-cwd' | '--target-env';

/** Reads the flags that `codex`, `claude` and `mcp` share. */
export async function readLaunchOptions(
  valuesOf: (flag: Flag) => readonly string[],
  bring = false,
): Promise<LaunchOptions> {
  const allow = valuesOf('--allow').map(resolvePattern);
  const unconfined = valuesOf('--unconfined').map(resolvePattern);
  if (allow.length + unconfined.length > 0) refuseAgent('--allow and --unconfined');
  const create = valuesOf('--create').map(resolvePattern);
  if (create.length > 0) refuseAgent('--create');
  const id = valuesOf('--target').at(-1);
  if (id === undefined) {
    const stray = (['--target-cwd', '--target-env'] as const).find((flag) => valuesOf(flag).length > 0);
    if (stray || bring) throw new UsageError(`${stray ?? '--bring'} needs --target.`);
    return { allow, unconfined, create };
  }
  const [target, variables] = [resolveTarget(id), parseVariables(valuesOf('--target-env'))];
  if (bring && isLocal(target))
    throw new UsageError('--bring takes the project to another target. It is in local already.');
  if (bring && readWorkerSettings())
    throw new EnvhopError(
      'refused',
      'A worker cannot use --bring: its work stays in its worktree, where its guard is.',
    );
  if (!isLocal(target)) {
    await requireGrant(target);
    allow.push(patternOf(target));
  }
  return { allow, unconfined, create, start: { target, cwd: valuesOf('--target-cwd').at(-1), variables, bring } };
}

function parseVariables(assignments: readonly string[]): Record<string, string> {
  return Object.fromEntries(
    assignments.map((assignment) => {
      const [, name, value] = /^([A-Za-z_]\w*)=(.*)$/s.exec(assignment) ?? [];
      if (name && value !== undefined) return [name, value];
      throw new UsageError(`--target-env takes NAME=VALUE, not "${plainLine(assignment, 40)}".`);
    }),
  );
}
