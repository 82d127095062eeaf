// A job on a terminal. `script` makes one; where the target has none, the job runs further out and takes the hops.
import { EnvhopError } from '../../../base/error.ts';
import { quote } from '../../../base/quote.ts';
import { scriptArgv } from '../../../base/script.ts';
import type { Link } from '../../../link/link.ts';
import type { CommandSpec, Job } from '../../jobs.ts';
import ON_TERMINAL from './spool/on-terminal.sh';
import SCRIPT_FLAVOUR from './spool/script-flavour.sh';
import UNDER_SCRIPT from './spool/under-script.sh';
import type { TargetJobs } from './target-jobs.ts';

/** BusyBox's `script` loses the exit code, so it does not count. */
const FLAVOURS = ['util-linux', 'bsd'] as const;

type Flavour = (typeof FLAVOURS)[number];
type JobsIn = (link: Link) => TargetJobs;

interface Carrier {
  readonly link: Link;
  /** Absent where a hop's client makes the terminal. */
  readonly flavour?: Flavour;
}

/** Only what was found is remembered, since `script` may be installed at any time. */
const carriers = new WeakMap<Link, Carrier>();

export async function startOnTerminal(
  jobsIn: JobsIn,
  link: Link,
  spec: CommandSpec,
  signal?: AbortSignal,
): Promise<Job> {
  const carrier = carriers.get(link) ?? (await findCarrier(jobsIn, link));
  carriers.set(link, carrier);
  const inner = await jobsIn(link).stage(link, spec, signal);
  const inside = scriptArgv(ON_TERMINAL, inner.folder);
  const direct = carrier.link === link ? inside : await link.terminalArgv(inside, carrier.link);
  const argv = carrier.flavour ? scriptArgv(UNDER_SCRIPT, carrier.flavour, quote(...direct)) : direct;
  const outer = { argv, cwd: '/', label: spec.label, detached: spec.detached, input: true, skipLogin: true };
  return jobsIn(carrier.link).start(carrier.link, outer, signal, inner);
}

async function findCarrier(jobsIn: JobsIn, link: Link): Promise<Carrier> {
  // Where jobs start with SIGINT ignored, Ctrl-C would do nothing. Such a `script` is still better than none.
  const [own, { ignoresSigint }] = await Promise.all([flavourIn(link), jobsIn(link).launcher(link)]);
  if (own && !ignoresSigint) return { link, flavour: own };
  for (let inner = link; inner.parent; inner = inner.parent) {
    if (inner.hop?.makesTerminal) return { link: inner.parent };
    const flavour = await flavourIn(inner.parent);
    if (flavour) return { link: inner.parent, flavour };
  }
  if (own) return { link, flavour: own };
  throw new EnvhopError(
    'missing-program',
    `Nothing ran: a terminal in ${link.target.id} needs \`script\` there or on the way. Run it without one.`,
  );
}

async function flavourIn(link: Link): Promise<Flavour | undefined> {
  const { stdout } = await link.run(SCRIPT_FLAVOUR);
  return FLAVOURS.find((name) => stdout.includes(name));
}
