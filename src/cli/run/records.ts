// One file for each run whose results are not home yet, so that `envhop run --attach` can take it up.
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { EnvhopError } from '../../base/error.ts';
import { stateFolder } from '../../base/folders.ts';
import { plainLine } from '../../base/text.ts';
import { visibleLine } from '../../base/visible.ts';
import { StateFile } from '../../config/state-file.ts';
import { leaseNamed } from '../../leases/records.ts';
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

export const saveRun = (record: RunRecord): Promise<void> => fileOf(record.id).write(record);

export const forgetRun = ({ id }: RunRecord): void => rmSync(fileOf(id).path, { force: true });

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
