import { enter } from '../../actions/enter.ts';
import { planForCaller } from '../../actions/leases.ts';
import { resolveTarget } from '../../hops/names.ts';
import { describePlan } from '../../leases/wording.ts';
import type { Coordinator } from '../../workers/coordinator.ts';
import { findProject } from '../../workers/project.ts';
import { projectRules } from '../../workers/project-rules.ts';
import { requireWorker } from '../../workers/state/roster.ts';
import type { Worker } from '../../workers/state/worker.ts';
import { createFromCommandLine } from '../leases/create.ts';
import { withMachines } from '../linking.ts';
import { warn } from '../print.ts';

const NEVER = new AbortController().signal;

export async function asCoordinator<Result>(work: (coordinator: Coordinator) => Promise<Result>, stop = NEVER) {
  const project = await findProject();
  const rules = await projectRules(project, warn);
  return withMachines((machines) =>
    work({
      ...{ project, rules, machines, tell: warn },
      machineFor: (id) => enter(machines, resolveTarget(id)),
      createLease(id, request) {
        const host = resolveTarget(id);
        warn(`Creating ${describePlan(planForCaller(host, request))}.`);
        return createFromCommandLine(machines, host, request, stop);
      },
    }),
  );
}

export const withBase = (coordinator: Coordinator, base: string | undefined): Coordinator =>
  base ? { ...coordinator, rules: { ...coordinator.rules, integrationBranch: base } } : coordinator;

export const withWorker = <Result>(
  profile: string,
  work: (coordinator: Coordinator, worker: Worker) => Promise<Result>,
  stop?: AbortSignal,
) =>
  asCoordinator((coordinator) => {
    const worker = requireWorker(coordinator.project, profile);
    return work(withBase(coordinator, worker.record.base), worker);
  }, stop);
