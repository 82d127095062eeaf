import { isatty } from 'node:tty';
import { includeFor } from '../../actions/sync.ts';
import { EnvhopError } from '../../base/error.ts';
import { markEnded } from '../../leases/check.ts';
import { endLease } from '../../leases/end.ts';
import type { Lease } from '../../leases/records.ts';
import { typedId } from '../../leases/wording.ts';
import type { Machines } from '../../machine/machines.ts';
import { isAgent, refuseAgent } from '../../policy/agent.ts';
import type { Problem } from '../../workspace/copies.ts';
import { problemLines, problemsOf, transfersOf } from '../../workspace/summary.ts';
import type { Command } from '../command.ts';
import { findLease, requireLeaseGrant } from '../leases/find.ts';
import { withMachines } from '../linking.ts';
import { warn } from '../print.ts';
import { refuseUnquotedTarget } from '../redirect.ts';
import { bringArtifactsOfRuns } from '../run/left-artifacts.ts';
import { forgetRun, runsIn } from '../run/records.ts';
import { untilSignal } from '../signals.ts';
import { askAboutHeld, sayWaiting } from '../workspace/run-sync.ts';

interface Options {
  readonly force?: true;
  readonly pull: boolean;
  readonly forget?: true;
}

export function declare(command: Command): void {
  command
    .description(
      'Pulls each project that has a copy in a lease, fetches the artifacts of runs that were left there, and then ' +
        'removes the lease with all that runs there. ' +
        'If something cannot come home, the lease is kept and it exits with 1. It takes nothing that envhop did not create.',
    )
    .argument('<id...>')
    .option('-f, --force', 'Remove it even if some of its changes cannot come home')
    .option('--no-pull', 'Remove it, and give up its changes')
    .option('--forget', 'Only drop it from the list, for a host that is gone')
    .examples('envhop rm ssh:gpu1+docker:envhop-3fa1c0', 'envhop rm --no-pull envhop-3fa1c0')
    .runs(remove);
}

function remove(ids: string[], options: Options): Promise<number> {
  refuseUnquotedTarget();
  const givesUp = (options.force && '--force') || (options.forget && '--forget') || (!options.pull && '--no-pull');
  if (givesUp) refuseAgent(`envhop rm ${givesUp}`);
  const leases = new Map(ids.map(findLease).map((lease) => [lease.name, lease]));
  return untilSignal((signal) =>
    withMachines(async (machines) => {
      let code = 0;
      for (const lease of leases.values()) {
        const isGone = await removeOne(machines, lease, options, signal).catch((error: unknown) => {
          if (!(error instanceof EnvhopError) || signal.aborted) throw error;
          warn(error.message);
        });
        if (!isGone) code = 1;
      }
      return code;
    }),
  );
}

async function removeOne(machines: Machines, known: Lease, { force, pull, forget }: Options, signal: AbortSignal) {
  if (known.createdBy === 'person') refuseAgent(`envhop rm on ${known.id}, which is their own`);
  if (known.state !== 'ended') await requireLeaseGrant(known);
  if (forget) {
    await markEnded(known, 'it was forgotten');
    console.log(`Forgot ${known.id}. If it is still there, it stops at its limit.`);
    return true;
  }
  const mayAsk = !isAgent() && isatty(0) && isatty(2);
  const asking = mayAsk && { confirmHeld: (held: readonly Problem[]) => askAboutHeld(held, signal) };
  const bringResults = (lease: Lease) => bringArtifactsOfRuns(machines, lease, { signal, ...asking });
  const options = { force, pull, signal, bringResults, includeFor, onWait: sayWaiting(), ...asking };
  const { lease, wasRemoved, pulled, problem } = await endLease(machines, known, options);
  for (const { root, report } of pulled) {
    const [first, ...rest] = transfersOf(report);
    if (first) console.log([`${first}, in ${root}`, ...rest].join('\n'));
    const shown = wasRemoved
      ? problemLines('Given up', [...report.conflicts, ...report.held], Infinity)
      : problemsOf(report, Infinity);
    for (const line of [...report.notes, ...shown]) warn(line);
  }
  if (problem) warn(problem);
  if (wasRemoved) for (const run of runsIn(lease)) await forgetRun(run);
  if (lease.state === 'ended')
    console.log(wasRemoved ? `Removed ${lease.id}` : `${lease.id} had ended: ${lease.reason}.`);
  else
    warn(
      `${lease.id} is kept, since it holds changes that are not home. To give them up: envhop rm --force ${typedId(lease)}`,
    );
  return lease.state === 'ended';
}
