import type { Job } from './sh/jobs/job.ts';
import type { ListedJob } from './sh/jobs/listing.ts';
import type { JobSpec } from './sh/jobs/spec.ts';

export type { Job, JobSpec, ListedJob };

export interface JobOperations {
  /** Starts over this very link, so that a command never follows a name to something that has replaced it. */
  startJob(spec: JobSpec, signal?: AbortSignal): Promise<Job>;
  /** Does ahead what the first job would have to wait for. */
  prepareJobs(options?: Pick<JobSpec, 'skipLogin'>): Promise<void>;
  /** Finds the jobs there, whichever envhop started them. */
  listJobs(): Promise<{ spools: string[]; jobs: ListedJob[] }>;
}
