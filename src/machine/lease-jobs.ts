import type { ListedJob } from './jobs.ts';
import type { Machine } from './machine.ts';
import ANY_JOB_WITHIN from './sh/leases/any-job-within.sh';

/** For a lease that shares its node's spools: whether one of these jobs is its own. In doubt, one is. */
export async function isAnyJobWithin(
  machine: Machine,
  leaseName: string,
  jobs: readonly ListedJob[],
): Promise<boolean> {
  const args = [leaseName, ...jobs.map(({ folder }) => folder)];
  return (await machine.run({ script: ANY_JOB_WITHIN, args })).status !== 1;
}
