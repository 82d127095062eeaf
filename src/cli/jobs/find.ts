import { enter } from '../../actions/enter.ts';
import { EnvhopError, hasCode } from '../../base/error.ts';
import { plainLine } from '../../base/text.ts';
import { parseTarget, type Target } from '../../hops/target.ts';
import type { ListedJob } from '../../machine/jobs.ts';
import type { Machines } from '../../machine/machines.ts';
import { forgetSpool, registeredSpools } from '../../machine/spool-register.ts';

export const targetOfJob = (job: ListedJob): Target => (job.inner ?? job).target;

/** Looks in `only`, or else wherever this machine has left a spool. A target that cannot be asked is a problem. */
export async function findJobs(machines: Machines, only?: Target): Promise<{ jobs: ListedJob[]; problems: string[] }> {
  const { spools: registered, problems } = registeredSpools();
  // A command's terminal may be held further out.
  const isOnTheWay = (id: string) => !only || id === 'local' || only.id.startsWith(`${id}>`);
  const ids = new Set([...(only ? [only.id] : []), ...[...registered.keys()].filter(isOnTheWay)]);
  const look = async (id: string) => {
    try {
      const { spools, jobs } = await (await enter(machines, parseTarget(id))).listJobs();
      for (const spool of registered.get(id) ?? []) if (!spools.includes(spool)) forgetSpool(spool);
      return jobs;
    } catch (error) {
      if (!(error instanceof EnvhopError) || id === only?.id) throw error;
      if (!only) problems.push(problemIn(id, error));
      return [];
    }
  };
  const found = (await Promise.all([...ids].map(look)))
    .flat()
    .filter((job) => !only || targetOfJob(job).id === only.id);
  // Two ids may lead to one account.
  const jobs = [...new Map(found.map((job) => [job.folder, job])).values()];
  return { jobs: jobs.sort((a, b) => Number(a.started) - Number(b.started)), problems };
}

const problemIn = (id: string, error: EnvhopError): string =>
  hasCode(error, 'not-granted', 'denied')
    ? `Jobs in ${id} are left out, since agents have no grant for it.`
    : `${error.message} If it is gone for good: envhop jobs forget '${id}'`;

export async function requireJobs(machines: Machines, ids: readonly string[], only?: Target): Promise<ListedJob[]> {
  const { jobs, problems } = await findJobs(machines, only);
  return ids.map((id) => {
    const job = jobs.find((one) => one.id === id);
    if (job) return job;
    const message = `There is no job ${plainLine(id, 40)}. See \`envhop jobs --all\`.`;
    throw new EnvhopError('not-found', [message, ...problems].join(' '));
  });
}
