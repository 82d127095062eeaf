import { realpathSync } from 'node:fs';
import { relative } from 'node:path';
import { InvalidArgumentError, Option } from 'commander';
import { parseDuration } from '../../base/duration.ts';
import { resolveTarget } from '../../hops/names.ts';
import { LOCAL, type Target } from '../../hops/target.ts';
import { planLease } from '../../leases/plan.ts';
import { endedWithLinkBy } from '../../leases/records.ts';
import { parseArtifactPattern } from '../../workspace/artifacts/patterns.ts';
import { findProject } from '../../workspace/project.ts';
import { type Command, repeatable, wholeNumber } from '../command.ts';
import { addLeaseFlags, type LeaseFlags, leaseRequestOf } from '../lease-flags.ts';
import { refuseUnquotedTarget } from '../redirect.ts';
import { type CommonRequest, detachOnOne, runOnOne } from '../run/one.ts';
import { onlyRunOf, runNamed } from '../run/records.ts';
import { takeUp } from '../run/take-up.ts';
import { withRunContext } from '../run/terminal.ts';
import { asUsage, UsageError } from '../usage.ts';
import { DEFAULT_PARALLEL, MAX_PARALLEL } from './exec.ts';

const MAX_ARTIFACTS = 100;
const MAX_PATIENCE_SECONDS = 7 * 86_400;

interface Options extends LeaseFlags {
  readonly artifact?: string[];
  readonly setup: boolean;
  readonly detach?: true;
  readonly attach?: true | string;
  readonly each?: string[];
  readonly parallel?: number;
  readonly json?: true;
  readonly reconnect: number;
  readonly argv: string[];
}

export function declare(command: Command): void {
  command
    .description(
      'Pushes this project, runs a command in the copy, and brings its changes and artifacts home, also if it fails. ' +
        'With --image or --template it runs in a new lease, and ends that. ' +
        "The exit code is the command's; 1 if it passed and its results could not all come home; 255 if it could not " +
        'be run or the link failed.',
    )
    .argument('[target...]')
    .option('--artifact <glob>', 'Also bring these files or folders home, even if ignored; repeatable', repeatable)
    .option('--no-setup', "Leave out the target's setup of config.toml")
    .option('--detach', 'Print its job id, and leave it running')
    .option('--attach [job]', 'Print the output of a run that was left, wait for its end, and bring its results home')
    .option('--each <pattern>', 'Run it in each target that matches, and print one table; repeatable', repeatable)
    .option(
      '--parallel <count>',
      `How many of those run at once (default: ${DEFAULT_PARALLEL})`,
      wholeNumber(1, MAX_PARALLEL),
    )
    .option(
      '--json',
      'With --each, print an array of {target, job, exit, seconds, changes, artifacts, folder, problem}',
    )
    .addOption(
      new Option('--reconnect <time>', 'How long to wait for a lost link').argParser(seconds).default(600, '10m'),
    );
  addLeaseFlags(command)
    .commandAfterDashes('optional')
    .usage(
      '[options] <target> -- <command...>\n       envhop run [options] --each <pattern...> -- <command...>' +
        '\n       envhop run --attach [job]',
    )
    .examples(
      'envhop run ssh:box -- make test',
      "envhop run ssh:gpu1 --image pytorch/pytorch --gpus all --artifact 'plots/*.png' -- python train.py",
      'envhop run ssh:gpu1 --detach --artifact checkpoints -- python train.py',
      "envhop run --each 'ssh:ci-*' --artifact report.xml -- npm test",
    )
    .runs((ids: string[], options: Options) => {
      refuseUnquotedTarget();
      return options.attach === undefined ? start(ids, options) : attach(ids, options);
    });
}

function seconds(text: string): number {
  const parsed = parseDuration(text);
  if (parsed !== undefined && parsed <= MAX_PATIENCE_SECONDS) return parsed;
  throw new InvalidArgumentError('It takes a time of at most 7d, such as 30s or 2h.');
}

async function start(ids: string[], options: Options): Promise<number> {
  const { each, parallel, json = false, detach = false, argv, reconnect } = options;
  if (argv.length === 0 || (!each && ids.length !== 1)) {
    const advice = options.artifact && ids.length > 1 ? " Quote an artifact's pattern, or your shell expands it." : '';
    throw new UsageError(
      `Write it as: envhop run TARGET [options] -- COMMAND [ARG...]${advice && `\n${advice.trim()}`}`,
    );
  }
  if (!each && (parallel !== undefined || json)) throw new UsageError('--parallel and --json are for --each.');
  const request = requestOf(options);
  const words = [...(each ?? []), ...ids];
  const named = words.filter((word) => !each || !word.includes('*')).map((word) => resolveTarget(word));
  if (detach) refuseAllocations(named);
  if (!each)
    return withRunContext(reconnect, (context) =>
      (detach ? detachOnOne : runOnOne)(context, named[0] ?? LOCAL, request),
    );
  const { runOnEach } = await import('../run/each.ts');
  const how = { parallel: parallel ?? DEFAULT_PARALLEL, detach, json };
  return withRunContext(reconnect, (context) => runOnEach(context, words, request, how));
}

function requestOf(options: Options): CommonRequest {
  const { argv, artifact: artifacts = [], setup: runsSetup } = options;
  const project = findProject(process.cwd());
  const subfolder = relative(project.root, realpathSync(process.cwd()));
  if (artifacts.length > MAX_ARTIFACTS) throw new UsageError(`--artifact can be given ${MAX_ARTIFACTS} times.`);
  for (const text of artifacts) asUsage(() => parseArtifactPattern(text, subfolder));
  const lease = leaseRequestOf(options);
  if (lease) asUsage(() => planLease(LOCAL, lease, 'person'));
  return { project, subfolder, argv, artifacts, runsSetup, lease };
}

function refuseAllocations(targets: readonly Target[]): void {
  if (!targets.some(endedWithLinkBy)) return;
  throw new UsageError(
    'Slurm ends a command when its link closes, so --detach cannot work in an allocation from salloc or sbatch. ' +
      'Have envhop create one: envhop run ssh:LOGIN --partition NAME --detach -- COMMAND',
  );
}

async function attach(ids: string[], options: Options): Promise<number> {
  const { attach: id, reconnect, argv, artifact, detach, each, parallel, json, setup } = options;
  const others = [artifact, detach, each, parallel, json, leaseRequestOf(options)];
  if (ids.length + argv.length > 0 || !setup || others.some((value) => value !== undefined))
    throw new UsageError('Write it as: envhop run --attach [JOB]');
  const record = typeof id === 'string' ? runNamed(id) : onlyRunOf(findProject(process.cwd()).root);
  return withRunContext(reconnect, async (context) => (await takeUp(context, record)).status);
}
