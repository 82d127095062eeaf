// Finds the jobs in a target, whichever envhop started them.
import { posix } from 'node:path';
import { plainLine } from '../../../base/text.ts';
import { isLocal, parseTarget, type Target } from '../../../hops/target.ts';
import type { Link } from '../../../link/link.ts';
import { EACH_SPOOL, SWEEP } from './control.ts';
import { parseState } from './report.ts';
import { SPOOL_PREFIX } from './runner.ts';

export interface Location {
  readonly target: Target;
  readonly folder: string;
}

export interface ListedJob extends Location {
  readonly id: string;
  readonly command: string;
  readonly running: boolean;
  readonly exit: number | undefined;
  readonly detached: boolean;
  readonly started: Date | undefined;
  /** It is Codex's exec-server, and `command` is what that runs. */
  readonly isServer: boolean;
  /** Where the command is, if this job only carries its terminal. */
  readonly berth: Location | undefined;
}

const LIST = `exec 2>/dev/null
${SWEEP}
${EACH_SPOOL}
children() {
  for stat in $(grep -l ") [^Z] $(cat "$1") " /proc/[0-9]*/stat); do tr '\\000\\n' '\\n ' <"\${stat%/*}/cmdline" | tail -n 1; done
}
list() {
  printf '%s\\000\\000\\000\\000' "$1"
  for job in "$1"/*/ready; do
    job=\${job%/*}
    [ -f "$job/command" ] || continue
    alive "$job" && running=running || running=
    if [ -d "$job/pipe" ]; then command=$(children "$job/pipe/pid" | tr '\\n' ';'); else command=$(cat "$job/command"); fi
    printf '%s\\000' "$job" "$(cd "$job" && echo *) $running" "$(date -r "$job/command" +%s)" "$command"
  done
}
each_spool list`;

const JOB_FOLDER = new RegExp(`^/\\P{Cc}*/${SPOOL_PREFIX}\\w+/\\w{8}$`, 'u');

export async function listJobs(link: Link): Promise<{ spools: string[]; jobs: ListedJob[] }> {
  return parseListing((await link.run(LIST)).stdout.toString(), link.target);
}

export function parseListing(text: string, target: Target): { spools: string[]; jobs: ListedJob[] } {
  const records = [...text.matchAll(/([^\0]*)\0([^\0]*)\0([^\0]*)\0([^\0]*)\0/gy)];
  const jobs = new Map<string, ListedJob>();
  for (const [, folder = '', names = '', seconds = '', lines = ''] of records) {
    if (!JOB_FOLDER.test(folder)) continue;
    const [command = '', inner, berth] = lines.split('\n');
    const { exit, running } = parseState(names);
    const has = (name: string) => names.split(' ').includes(name);
    jobs.set(folder, {
      ...{ target, folder, id: posix.basename(folder), exit, running: running && exit === undefined },
      command: plainLine(has('pipe') ? `Codex's runtime: ${command.slice(0, -1) || 'idle'}` : command, 1000),
      detached: has('detached'),
      isServer: has('pipe'),
      started: /^\d{1,11}$/.test(seconds) ? new Date(Number(seconds) * 1000) : undefined,
      berth: berthOf(target, inner, berth),
    });
  }
  return { spools: records.map(([, path = '']) => posix.basename(path)), jobs: [...jobs.values()] };
}

/** A target may point only further in. */
function berthOf(outer: Target, id = '', folder = ''): Location | undefined {
  if (!JOB_FOLDER.test(folder) || !(isLocal(outer) || `${id}>`.startsWith(`${outer.id}>`))) return undefined;
  try {
    return { target: parseTarget(id), folder };
  } catch {
    return undefined;
  }
}
