import type { Link } from '../../../link/link.ts';
import type { JobOperations } from '../../jobs.ts';
import type { Jobs } from './jobs.ts';
import { listJobs } from './listing.ts';

export const jobOperations = (link: Link, jobs: Jobs): JobOperations => ({
  startJob: (spec, signal) => jobs.start(link, spec, signal),
  prepareJobs: ({ skipLogin } = {}) => (skipLogin ? jobs.in(link).prepare(link) : jobs.in(link).warmUp(link)),
  listJobs: () => listJobs(link),
});
