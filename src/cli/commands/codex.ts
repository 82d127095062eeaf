import { lacksValue, lastValue, parseArguments, valuesOf } from '../../codex/launch/arguments.ts';
import { endLike } from '../../codex/launch/client.ts';
import { launchCodex } from '../../codex/launch/launch.ts';
import { refuseAgent, requireGrant } from '../../policy/agent.ts';
import { resolvePattern, resolveTarget } from '../../target/names.ts';
import { patternOf } from '../../target/pattern.ts';
import { isLocal } from '../../target/target.ts';
import { refuseUnquotedTarget } from '../redirect.ts';
import { parseVariables } from '../target-flags.ts';
import { UsageError } from '../usage.ts';

export const HELP = `Usage: envhop codex [OPTIONS] [CODEX ARGS...]

Runs Codex with three more tools, with which each thread can move its shell, patch and image tools to a target.

  --allow PATTERN        Let agents enter the matching targets in this run; repeatable
  --unconfined PATTERN   Accept that Codex's sandbox may be unable to run in them; repeatable
  --target ID            Start in this target, and allow it for this run
  --target-cwd DIR       The working folder there
  --target-env NAME=VALUE
                         A variable for the commands that run there; repeatable
  --runtime codex        What runs in a target: a copy of this Codex's exec-server

Everything else goes to Codex; see \`envhop codex help\`.

  envhop codex
  envhop codex --target ssh:box+docker:app
  envhop codex resume --last
  envhop codex --allow ssh:box exec 'Why is the disk on box full?'
  envhop codex --allow 'ssh:gpu*' --allow 'ssh:gpu*>docker:*' --unconfined 'ssh:gpu*>docker:*'`;

export async function run(argv: string[]): Promise<number> {
  refuseUnquotedTarget();
  const args = parseArguments(argv);
  const bare = args.flags.find(lacksValue);
  if (bare) throw new UsageError(`${bare.name} needs a value.`);
  if (!['auto', 'codex'].includes(lastValue(args, '--runtime') ?? 'auto')) {
    throw new UsageError('The only runtime is codex.');
  }
  const allow = valuesOf(args, '--allow').map(resolvePattern);
  const unconfined = valuesOf(args, '--unconfined').map(resolvePattern);
  if (allow.length + unconfined.length > 0) refuseAgent('--allow and --unconfined');
  const [id, cwd] = [lastValue(args, '--target'), lastValue(args, '--target-cwd')];
  const stray = args.flags.find(({ name }) => name.startsWith('--target-'));
  if (id === undefined && stray) throw new UsageError(`${stray.name} needs --target.`);
  const variables = parseVariables(valuesOf(args, '--target-env'));
  const start = id === undefined ? undefined : { target: resolveTarget(id), cwd, variables };
  if (start && !isLocal(start.target)) {
    await requireGrant(start.target);
    allow.push(patternOf(start.target));
  }
  return endLike(await launchCodex(argv, args, { allow, unconfined, start }));
}
