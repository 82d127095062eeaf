import { resolveTarget } from '../../hops/names.ts';
import type { Coordinator } from '../../workers/coordinator.ts';
import { readRules } from '../../workers/formats/rules.ts';
import { findProject } from '../../workers/project.ts';
import { requireWorker } from '../../workers/state/roster.ts';
import type { Worker } from '../../workers/state/worker.ts';
import { enter } from '../enter.ts';
import { withMachines } from '../linking.ts';
import { warn } from '../print.ts';

export async function asCoordinator<Result>(work: (coordinator: Coordinator) => Promise<Result>): Promise<Result> {
  const project = await findProject();
  const rules = readRules(project.root);
  return withMachines((machines) =>
    work({ project, rules, tell: warn, machineFor: (id) => enter(machines, resolveTarget(id)) }),
  );
}

export const withWorker = <Result>(
  profile: string,
  work: (coordinator: Coordinator, worker: Worker) => Promise<Result>,
) => asCoordinator((coordinator) => work(coordinator, requireWorker(coordinator.project, profile)));
