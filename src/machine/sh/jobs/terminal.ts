// A job on a terminal. `script` makes one; where the target has none, the job runs further out and takes the hops.
import { scriptArgv } from '../../../base/script.ts';
import type { Link } from '../../../link/link.ts';
import type { CommandSpec, Job } from '../../jobs.ts';
import { type Carrier, carrierArgv, findCarrier } from '../terminal/carrier.ts';
import ON_TERMINAL from './spool/on-terminal.sh';
import type { TargetJobs } from './target-jobs.ts';

type JobsIn = (link: Link) => TargetJobs;

/** Only what was found is remembered, since `script` may be installed at any time. */
const carriers = new WeakMap<Link, Carrier>();

export async function startOnTerminal(
  jobsIn: JobsIn,
  link: Link,
  spec: CommandSpec,
  signal?: AbortSignal,
): Promise<Job> {
  // Where jobs start with SIGINT ignored, Ctrl-C would do nothing. Such a `script` is still better than none.
  const ignoresSigint = async () => (await jobsIn(link).launcher(link)).ignoresSigint;
  const carrier = carriers.get(link) ?? (await findCarrier(link, ignoresSigint()));
  carriers.set(link, carrier);
  const inner = await jobsIn(link).stage(link, spec, signal);
  const inside = scriptArgv(ON_TERMINAL, inner.folder);
  const direct = carrier.link === link ? inside : await link.terminalArgv(inside, carrier.link);
  const argv = carrierArgv(carrier, direct, { rows: 24, columns: 80 });
  const { label, detached, masked, owner } = spec;
  const outer = { argv, cwd: '/', label, detached, masked, owner, input: true, skipLogin: true };
  return jobsIn(carrier.link).start(carrier.link, outer, signal, inner);
}
