import { parseArguments } from '../../agents/claude/arguments.ts';
import { launchClaude } from '../../agents/claude/launch.ts';
import { endLike } from '../../agents/client.ts';
import { readWorkerSettings } from '../../workers/guard/worker-settings.ts';
import type { Command } from '../command.ts';
import { refuseUnquotedTarget } from '../redirect.ts';
import { declareTargetFlags, readLaunchOptions } from '../target-flags.ts';
import { asUsage } from '../usage.ts';

export function declare(command: Command): void {
  command
    .description(
      "Runs Claude Code with envhop's tools, with which each agent can move its commands and file work to a target. " +
        'Every word but the options below goes to Claude Code; see `claude --help`.',
    )
    .argument('[claude-args...]')
    .option('--allow <pattern>', 'Let agents enter the matching targets in this run; repeatable');
  declareTargetFlags(command)
    .passesWordsOn()
    .examples(
      'envhop claude',
      'envhop claude --target ssh:box+docker:app',
      'envhop claude --target ssh:box --bring',
      'envhop claude --continue',
      "envhop claude --allow ssh:box -p 'Why is the disk on box full?' --allowedTools mcp__envhop",
    )
    .runs(launch);
}

async function launch(argv: string[]): Promise<number> {
  refuseUnquotedTarget();
  const args = asUsage(() => parseArguments(argv));
  const launchOptions = await readLaunchOptions(
    (flag) => (flag === '--unconfined' ? [] : args.taken[flag]),
    args.bring,
  );
  return endLike(await launchClaude(args, { ...launchOptions, keepsFolder: readWorkerSettings() !== undefined }));
}
