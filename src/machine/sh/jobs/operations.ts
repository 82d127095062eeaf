import { EnvhopError } from '../../../base/error.ts';
import { lastLine } from '../../../base/text.ts';
import type { Link } from '../../../link/link.ts';
import type { CommandSpec, JobOperations } from '../../jobs.ts';
import { insideSandbox, wrapCommand } from './entry.ts';
import { SpooledJob } from './job.ts';
import type { Jobs } from './jobs.ts';
import { listJobs } from './listing.ts';
import { startOnTerminal } from './terminal.ts';

const CHECK_MS = 15_000;

export const jobOperations = (link: Link, jobs: Jobs): JobOperations => ({
  async startJob(given, signal) {
    const spec = await confined(given, link, jobs);
    if (spec.terminal) return startOnTerminal((on) => jobs.in(on), link, spec, signal);
    return jobs.in(link).start(link, spec, signal);
  },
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
  jobAt: ({ folder, part, isServer, inner, masked }) =>
    new SpooledJob(jobs.in(link), folder, {
      part,
      masked,
      outputFolder: isServer ? `${folder}/pipe` : undefined,
      inner: inner && new SpooledJob(jobs.in(inner), inner.folder),
    }),
});

async function confined(spec: CommandSpec, link: Link, jobs: Jobs): Promise<CommandSpec> {
  if (!spec.sandboxer) return spec;
  const [login, { facts }] = await Promise.all([jobs.in(link).login(link), link.open()]);
  return insideSandbox(spec, spec.sandboxer, facts.shell, login);
}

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
