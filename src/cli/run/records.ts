// One file for each run whose results are not home yet, so that `envhop run --attach` can take it up.
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { includeFor } from '../../actions/sync.ts';
import { EnvhopError } from '../../base/error.ts';
import { stateFolder } from '../../base/folders.ts';
import { plainLine } from '../../base/text.ts';
import { visibleLine } from '../../base/visible.ts';
import { StateFile } from '../../config/state-file.ts';
import { update } from '../../leases/check.ts';
import { idByWayOf, type Lease, leaseNamed, readLeases } from '../../leases/records.ts';
import { projectAt } from '../../workspace/project.ts';
import { Workspace } from '../../workspace/workspace.ts';
import { warn } from '../print.ts';
import { UsageError } from '../usage.ts';

const ID = /^\w{8}$/;

const recordSchema = z.object({
  /** That of its job. */
  id: z.string().regex(ID),
  command: z.string(),
  target: z.string(),
  /** The job's folder there. */
  job: z.string(),
  keepsStderrApart: z.boolean(),
  takesInput: z.boolean(),
  /** The project's folder here, its copy's there, and the folder of both that the command runs in. */
  project: z.string(),
  copy: z.string(),
  subfolder: z.string(),
  artifacts: z.array(z.string()).readonly(),
  /** With `--each`, the name of the folder for this target's artifacts. */
  apart: z.string().optional(),
  /** The name of the lease that the run made, and ends. */
  lease: z.string().optional(),
  started: z.iso.datetime(),
  /** Its output has been shown, and only its results are left. */
  exit: z.int().optional(),
});

export type RunRecord = Readonly<z.infer<typeof recordSchema>>;

const folder = (): string => join(stateFolder(), 'runs');
const fileOf = (id: string) => new StateFile(join(folder(), `${id}.json`), 1, recordSchema);

/** A pull cannot tell that artifacts wait, so the lease that has them is told. */
export async function saveRun(record: RunRecord): Promise<void> {
  await fileOf(record.id).write(record);
  if (record.artifacts.length > 0) for (const lease of leasesWith(record)) await update(lease, { holdsResults: true });
}

export async function forgetRun(record: RunRecord): Promise<void> {
  rmSync(fileOf(record.id).path, { force: true });
  for (const lease of leasesWith(record))
    if (runsIn(lease).length === 0) await update(lease, { holdsResults: undefined });
}

/** An inner one comes after the one that it is in. */
export const leasesWith = (record: RunRecord): Lease[] => readLeases().filter((lease) => targetIn(lease, record));

/** The lease that a run made may have moved since, as out of an allocation. */
export const targetIn = (lease: Lease, record: RunRecord): string | undefined =>
  record.lease === lease.name ? lease.id : idByWayOf(lease, record.target);

/** Each has the target that reaches it through the lease's id. */
export function runsIn(lease: Lease): RunRecord[] {
  return readRuns().flatMap((record) => {
    const target = targetIn(lease, record);
    return target === undefined ? [] : { ...record, target };
  });
}

export function workspaceOf({ project: root, copy }: RunRecord): Workspace {
  if (!existsSync(root)) throw new EnvhopError('not-found', `The project ${root} is gone, so nothing can come home.`);
  const project = projectAt(root);
  return new Workspace(project, { folder: copy, include: includeFor(project) });
}

export function runNamed(id: string): RunRecord {
  const record = ID.test(id) ? fileOf(id).read() : undefined;
  if (record) return record;
  throw new EnvhopError(
    'not-found',
    `No run ${plainLine(id, 40)} waits for its results to come home. \`envhop jobs --all\` lists the jobs.`,
  );
}

/** The project's run, where only one can be meant. */
export function onlyRunOf(project: string): RunRecord {
  const runs = readRuns().filter((record) => record.project === project && !isLeaseGone(record));
  if (runs.length === 1 && runs[0]) return runs[0];
  if (runs.length === 0) throw new EnvhopError('not-found', `No run of ${project} waits for its results to come home.`);
  const lines = runs.map(({ id, target, command }) => `\n  ${id}  ${visibleLine(`${target}  ${command}`, 200)}`);
  throw new UsageError(`The project has several runs. Name one:${lines.join('')}`);
}

/** As after `envhop rm`. */
const isLeaseGone = ({ lease }: RunRecord): boolean => lease !== undefined && !leaseNamed(lease);

/** Oldest first. */
function readRuns(): RunRecord[] {
  const ids = (existsSync(folder()) ? readdirSync(folder()) : []).map((file) => file.replace(/\.json$/, ''));
  const runs = ids.flatMap((id) => {
    try {
      return (ID.test(id) && fileOf(id).read()) || [];
    } catch (error) {
      if (!(error instanceof EnvhopError)) throw error;
      warn(error.message);
      return [];
    }
  });
  return runs.sort((a, b) => (a.started < b.started ? -1 : 1));
}
