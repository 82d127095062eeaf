import { EnvhopError } from '../../../base/error.ts';
import { lastLine } from '../../../base/text.ts';
import type { Link } from '../../../link/link.ts';
import type { JobOperations } from '../../jobs.ts';
import { wrapCommand } from './entry.ts';
import { SpooledJob } from './job.ts';
import type { Jobs } from './jobs.ts';
import { listJobs } from './listing.ts';
import { startOnTerminal } from './terminal.ts';

const CHECK_MS = 15_000;

export const jobOperations = (link: Link, jobs: Jobs): JobOperations => ({
  startJob: (spec, signal) =>
    spec.terminal ? startOnTerminal((on) => jobs.in(on), link, spec, signal) : jobs.in(link).start(link, spec, signal),
  prepareJobs: ({ skipLogin } = {}) => jobs.in(link).prepare(link, skipLogin),
  checkJobs: () => checkJobs(link, jobs),
  async loginEnvironment() {
    const [login, { facts }] = await Promise.all([jobs.in(link).login(link), link.open()]);
    return {
      problem: login.problem,
      variableNames: login.variableNames,
      wrap: (command) => wrapCommand(command, facts.shell, login),
    };
  },
  listJobs: () => listJobs(link),
  jobAt: ({ folder, isServer }) =>
    new SpooledJob(jobs.in(link), folder, { outputFolder: isServer ? `${folder}/pipe` : undefined }),
});

async function checkJobs(link: Link, jobs: Jobs): Promise<void> {
  const job = await jobs
    .in(link)
    .start(link, { shellCommand: 'echo works', cwd: '/', label: 'check', skipLogin: true });
  await job.wait(CHECK_MS);
  const output = (await job.read(0, 4096)).bytes.toString();
  job.release();
  const { exit } = job.state;
  if (exit === 0 && output.endsWith('works\n')) return;
  const outcome = exit === undefined ? 'did not end' : `ended with ${exit}: ${lastLine(output) || 'no output'}`;
  throw new EnvhopError('failed', `A test command in ${link.target.id} ${outcome}.`);
}
