import { Option } from 'commander';
import { endLike } from '../../agents/client.ts';
import { hasFlag, lacksValue, lastValue, parseArguments, valuesOf } from '../../agents/codex/launch/arguments.ts';
import { launchCodex } from '../../agents/codex/launch/launch.ts';
import { RUNTIME_CHOICES } from '../../config/settings.ts';
import { readWorkerSettings } from '../../workers/guard/worker-settings.ts';
import type { Command } from '../command.ts';
import { refuseUnquotedTarget } from '../redirect.ts';
import { declareTargetFlags, readLaunchOptions } from '../target-flags.ts';
import { UsageError } from '../usage.ts';

export function declare(command: Command): void {
  const runtime = new Option(
    '--runtime <runtime>',
    "codex copies Codex's exec-server into a target, with its sandbox. shell installs nothing, and has no sandbox. " +
      'auto, the default, takes shell where no sandbox would be in force',
  );
  command
    .description(
      'Runs Codex with more tools, with which each thread can move its shell, patch and image tools to a target. ' +
        'Every word but the options below goes to Codex; see `envhop codex help`.',
    )
    .argument('[codex-args...]')
    .option('--allow <pattern>', 'Let agents enter the matching targets in this run; repeatable')
    .option('--unconfined <pattern>', 'Accept that no sandbox is in force in them; repeatable');
  declareTargetFlags(command)
    .addOption(runtime.choices(RUNTIME_CHOICES))
    .passesWordsOn()
    .examples(
      'envhop codex',
      'envhop codex --target ssh:box+docker:app',
      'envhop codex --target ssh:box --bring',
      'envhop codex resume --last',
      'envhop codex review --target ssh:box --target-cwd app --uncommitted',
      "envhop codex --allow ssh:box exec 'Why is the disk on box full?'",
      "envhop codex --allow 'ssh:gpu*' --allow 'ssh:gpu*>docker:*' --unconfined 'ssh:gpu*>docker:*'",
    )
    .runs(launch);
}

async function launch(argv: string[]): Promise<number> {
  refuseUnquotedTarget();
  const args = parseArguments(argv);
  const bare = args.flags.find(lacksValue);
  if (bare) throw new UsageError(`${bare.name} needs a value.`);
  if (args.flags.some(({ words }) => words[0]?.startsWith('--bring='))) throw new UsageError('--bring takes no value.');
  const named = lastValue(args, '--runtime');
  const runtime = RUNTIME_CHOICES.find((choice) => choice === named);
  if (named !== undefined && !runtime) throw new UsageError('--runtime takes auto, codex or shell.');
  const launchOptions = await readLaunchOptions((flag) => valuesOf(args, flag), hasFlag(args, '--bring'));
  const vet = readWorkerSettings() && (await import('../../workers/guard/vet.ts')).workersVet();
  return endLike(await launchCodex(argv, args, { ...launchOptions, runtime, vet }));
}
