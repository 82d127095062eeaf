// `envhop rm` of a lease in which a run was left, as one that was detached.
import { EnvhopError } from '../../base/error.ts';
import { parseTarget } from '../../hops/target.ts';
import type { Lease } from '../../leases/records.ts';
import type { Machines } from '../../machine/machines.ts';
import { warn } from '../print.ts';
import { bringHome } from './bring-home.ts';
import type { RunContext } from './context.ts';
import { type RunRecord, runsIn, workspaceOf } from './records.ts';
import { RunLink } from './run-link.ts';

interface Options extends Pick<RunContext, 'confirmHeld'> {
  readonly signal: AbortSignal;
}

const PATIENCE_SECONDS = 60;

/** The lease must be running. Returns whether they all came home. */
export async function bringArtifactsOfRuns(machines: Machines, lease: Lease, options: Options): Promise<boolean> {
  let haveAllCome = true;
  for (const record of runsIn(lease).filter(({ artifacts }) => artifacts.length > 0)) {
    // With --force, the other runs and the pull must still have their turn.
    const haveCome = await bringArtifacts(machines, record, options).catch((error: unknown) => {
      if (!(error instanceof EnvhopError) || options.signal.aborted) throw error;
      warn(error.message);
      return false;
    });
    haveAllCome &&= haveCome;
  }
  return haveAllCome;
}

async function bringArtifacts(machines: Machines, record: RunRecord, { signal, confirmHeld }: Options) {
  const workspace = workspaceOf(record);
  const machine = machines.to(parseTarget(record.target));
  const link = await RunLink.open(machines, machine, { seconds: PATIENCE_SECONDS, signal, say: warn });
  const home = await bringHome({ say: warn, confirmHeld }, link, workspace, record).finally(() => link.close());
  return !home.lacksArtifacts;
}
