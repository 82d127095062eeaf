import { resolveTarget } from '../../hops/names.ts';
import { planLease } from '../../leases/plan.ts';
import { describeLimits } from '../../leases/wording.ts';
import type { Command } from '../command.ts';
import { addLeaseFlags, type LeaseFlags, leaseRequestOf } from '../lease-flags.ts';
import { createFromCommandLine } from '../leases/create.ts';
import { withMachines } from '../linking.ts';
import { warn } from '../print.ts';
import { refuseUnquotedTarget } from '../redirect.ts';
import { untilSignal } from '../signals.ts';
import { asUsage, UsageError } from '../usage.ts';

export function declare(command: Command): void {
  addLeaseFlags(command)
    .description(
      'Creates a lease in a target, and prints its id, which is a target too. The lease ends by itself, also when ' +
        'this machine is gone.',
    )
    .argument('<target>')
    .examples(
      'envhop new ssh:gpu1 --image pytorch/pytorch --gpus all --ttl 2h',
      'envhop new local --image python:3',
      'envhop new ssh:login --template a100',
    )
    .runs(create);
}

function create(text: string, options: LeaseFlags): Promise<number> {
  refuseUnquotedTarget();
  const request = leaseRequestOf(options) ?? {};
  const { image, template, engine, partition } = request;
  if (!(image ?? template ?? engine ?? partition))
    throw new UsageError('Say what to create, with --image IMAGE or --template NAME. See `envhop new --help`.');
  const host = resolveTarget(text);
  asUsage(() => planLease(host, request, 'person'));
  return untilSignal((signal) =>
    withMachines(async (machines) => {
      const lease = await createFromCommandLine(machines, host, request, signal);
      console.log(lease.id);
      warn(describeLimits(lease));
      return 0;
    }),
  );
}
