import { enter } from '../../actions/enter.ts';
import { resolveTarget } from '../../hops/names.ts';
import type { Machines } from '../../machine/machines.ts';
import { type Host, openHost } from '../../sandbox/host.ts';
import { withMachines } from '../linking.ts';
import { refuseUnquotedTarget } from '../redirect.ts';

/** Does some work on the host that `--on` names. */
export function onHost<Result>(id: string, work: (host: Host, machines: Machines) => Promise<Result>): Promise<Result> {
  refuseUnquotedTarget();
  return withMachines(async (machines) => work(await openHost(await enter(machines, resolveTarget(id))), machines));
}
