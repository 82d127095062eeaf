// The jobs that outlive a conversation, stored so that a resume can find them.
import * as z from 'zod';
import { StateFile } from '../../config/state-file.ts';
import { parseTarget } from '../../hops/target.ts';
import type { JobLocation } from '../../machine/jobs.ts';
import { threadFile } from '../place.ts';

export interface JobRecord extends JobLocation {
  readonly label: string;
  /** Where the command is, if this job only carries its terminal. */
  readonly inner?: JobLocation;
  /** The model has been told of its end. */
  readonly isReported: boolean;
}

const locationSchema = z.object({ target: z.string(), folder: z.string().startsWith('/') });
const recordSchema = locationSchema.extend({
  part: z.string().optional(),
  inner: locationSchema.optional(),
  label: z.string(),
  isReported: z.boolean(),
});

const fileOf = (threadId: string) =>
  new StateFile(threadFile(threadId, 'jobs.json'), 1, z.object({ jobs: z.array(recordSchema) }));

export function loadJobs(threadId: string): JobRecord[] {
  return (fileOf(threadId).read()?.jobs ?? []).map(({ inner, ...saved }) => ({
    ...saved,
    target: parseTarget(saved.target),
    inner: inner && { ...inner, target: parseTarget(inner.target) },
  }));
}

export function saveJobs(threadId: string, records: readonly JobRecord[]): Promise<void> {
  const saved = ({ target, folder }: JobLocation) => ({ target: target.id, folder });
  const jobs = records.map((record) => ({ ...record, ...saved(record), inner: record.inner && saved(record.inner) }));
  return fileOf(threadId).write({ jobs });
}
