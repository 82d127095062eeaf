import type { ParseArgsConfig } from 'node:util';
import { plainLine } from '../../base/text.ts';
import { resolveTarget } from '../../hops/names.ts';
import type { Coordinator } from '../../workers/coordinator.ts';
import { PROFILE } from '../../workers/formats/names.ts';
import { readRules } from '../../workers/formats/rules.ts';
import { findProject } from '../../workers/project.ts';
import { requireWorker } from '../../workers/state/roster.ts';
import type { Worker } from '../../workers/state/worker.ts';
import { enter } from '../enter.ts';
import { withMachines } from '../linking.ts';
import { parseFlags, UsageError } from '../usage.ts';

/** `form` is such as `brief PROFILE FILE`. A verb's first word is always a profile. */
export function readVerb<const Options extends NonNullable<ParseArgsConfig['options']>>(
  form: string,
  args: string[],
  options: Options,
) {
  const { values, positionals } = parseFlags('worker', args, options);
  const words = form.split(' ').slice(1);
  const required = words.filter((word) => !word.startsWith('[')).length;
  if (positionals.length < required || positionals.length > words.length)
    throw new UsageError(`Write it as: envhop worker ${form}`);
  const [profile = '', ...rest] = positionals;
  if (positionals.length > 0 && !PROFILE.test(profile)) {
    throw new UsageError(
      `"${plainLine(profile, 80)}" is not a profile: use lowercase letters, digits and "-", such as api.`,
    );
  }
  return { values, profile, rest };
}

export async function asCoordinator<Result>(work: (coordinator: Coordinator) => Promise<Result>): Promise<Result> {
  const project = await findProject();
  const rules = readRules(project.root);
  const tell = (note: string) => console.error(`envhop: ${note}`);
  return withMachines((machines) =>
    work({ project, rules, tell, machineFor: (id) => enter(machines, resolveTarget(id)) }),
  );
}

export const withWorker = <Result>(
  profile: string,
  work: (coordinator: Coordinator, worker: Worker) => Promise<Result>,
) => asCoordinator((coordinator) => work(coordinator, requireWorker(coordinator.project, profile)));
