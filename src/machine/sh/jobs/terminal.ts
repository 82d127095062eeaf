// A job on a terminal. `script` makes one; where the target has none, the job runs further out and takes the hops.
import { EnvhopError } from '../../../base/error.ts';
import { quote } from '../../../base/quote.ts';
import type { Link } from '../../../link/link.ts';
import type { Job } from './job.ts';
import type { Site } from './site.ts';
import type { JobSpec } from './spec.ts';

type Flavour = 'util-linux' | 'bsd';

const SIZE = 'rows 24 cols 80';

const FLAVOUR = `command -v script >/dev/null || exit 0
case $(uname) in Darwin | *BSD) echo bsd ;; *) script --version ;; esac`;

// This shell outlives Ctrl-C, so that a death by signal comes out as an exit code, which every client passes on.
// A shared ssh connection that has no terminal to copy modes from turns them all off.
const INSIDE = `{ stty sane; stty iutf8; stty ${SIZE}; } 2>/dev/null; true >"$1/pid.$$"
trap : INT QUIT TERM; exec 3>&2 2>/dev/null; (exec 2>&3 3>&-; . "$1/start"); exit`;

const flavours = new WeakMap<Link, Promise<Flavour | undefined>>();

export async function startOnTerminal(siteOf: (link: Link) => Site, link: Link, spec: JobSpec): Promise<Job> {
  const { carrier, flavour } = await findCarrier(siteOf, link);
  const site = siteOf(link);
  const berth = await site.berth(link, spec);
  const inside = ['sh', '-c', INSIDE, 'sh', berth];
  const argv = carrier === link ? inside : await link.terminalArgv(inside, carrier);
  const { label, detached } = spec;
  const outer = { argv: flavour ? underScript(flavour, argv) : argv, cwd: '/', label, input: true, skipLogin: true };
  const job = await siteOf(carrier).start(carrier, {
    ...outer,
    detached,
    berth: { target: link.target.id, folder: berth },
  });
  job.berth = { site, folder: berth };
  return job;
}

async function findCarrier(siteOf: (link: Link) => Site, link: Link) {
  // Where jobs start with SIGINT ignored, Ctrl-C would do nothing.
  const own = (await siteOf(link).station(link)).deaf ? undefined : await flavourIn(link);
  if (own) return { carrier: link, flavour: own };
  for (let inner = link; inner.parent; inner = inner.parent) {
    if (inner.hop?.makesTerminal) return { carrier: inner.parent, flavour: undefined };
    const flavour = await flavourIn(inner.parent);
    if (flavour) return { carrier: inner.parent, flavour };
  }
  throw new EnvhopError(
    `Nothing ran: a terminal in ${link.target.id} needs \`script\` there or on the way. Run it without one.`,
  );
}

/** busybox's `script` loses the exit code, so it does not count. */
function flavourIn(link: Link): Promise<Flavour | undefined> {
  const flavour =
    flavours.get(link) ??
    link.run(FLAVOUR).then(({ stdout }) => (['util-linux', 'bsd'] as const).find((name) => stdout.includes(name)));
  flavours.set(link, flavour);
  return flavour;
}

function underScript(flavour: Flavour, argv: readonly string[]): string[] {
  // Raw from the start, so that keys typed before a client is ready are neither echoed twice nor taken as signals.
  const command = `stty raw -echo ${SIZE}; exec ${quote(...argv)}`;
  if (flavour === 'util-linux') return ['env', 'SHELL=/bin/sh', 'script', '-qefc', command, '/dev/null'];
  // BSD's refuses a named pipe as stdin.
  return ['bash', '-c', 'exec script -q /dev/null sh -c "$0" < <(cat)', command];
}
