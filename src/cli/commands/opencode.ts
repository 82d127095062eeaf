import { endLike } from '../../agents/client.ts';
import { launchOpenCode } from '../../agents/opencode/launch.ts';
import { LAUNCH_FLAGS, takeFlags } from '../../agents/own-flags.ts';
import type { Command } from '../command.ts';
import { refuseUnquotedTarget } from '../redirect.ts';
import { declareTargetFlags, readLaunchOptions } from '../target-flags.ts';
import { asUsage } from '../usage.ts';

export function declare(command: Command): void {
  command
    .description(
      'Runs OpenCode, whose shell, file and search tools then follow each agent to its target. ' +
        'Every word but the options below goes to OpenCode; see `opencode --help`.',
    )
    .argument('[opencode-args...]')
    .option('--allow <pattern>', 'Let agents enter the matching targets in this run; repeatable');
  declareTargetFlags(command)
    .passesWordsOn()
    .examples(
      'envhop opencode',
      'envhop opencode --target ssh:box --bring',
      'envhop opencode --continue',
      "envhop opencode --allow ssh:box run 'Why is the disk on box full?'",
    )
    .runs(launch);
}

async function launch(argv: string[]): Promise<number> {
  refuseUnquotedTarget();
  const args = asUsage(() => takeFlags(argv, LAUNCH_FLAGS));
  const options = await readLaunchOptions((flag) => (flag === '--unconfined' ? [] : args.taken[flag]), args.bring);
  return endLike(await launchOpenCode(args, options));
}
