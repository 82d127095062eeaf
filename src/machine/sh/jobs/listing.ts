// Finds the jobs in a target, whichever envhop started them.
import { posix } from 'node:path';
import { visibleLine } from '../../../base/visible.ts';
import { isLocal, parseTarget, type Target } from '../../../hops/target.ts';
import type { Link } from '../../../link/link.ts';
import type { JobLocation, ListedJob } from '../../jobs.ts';
import LIST from './control/list.sh';
import { APPLY_SETUP } from './entry.ts';
import { SPOOL_PREFIX } from './launcher.ts';
import { parseState } from './report.ts';

const JOB_FOLDER = new RegExp(`^/\\P{Cc}*/${SPOOL_PREFIX}\\w+/\\w{8}$`, 'u');

export async function listJobs(link: Link): Promise<{ spools: string[]; jobs: ListedJob[] }> {
  return parseListing((await link.run(LIST)).stdout.toString(), link.target);
}

export function parseListing(text: string, target: Target): { spools: string[]; jobs: ListedJob[] } {
  const records = [...text.matchAll(/([^\0]*)\0([^\0]*)\0([^\0]*)\0([^\0]*)\0/gy)];
  const jobs = new Map<string, ListedJob>();
  for (const [, folder = '', names = '', seconds = '', lines = ''] of records) {
    if (!JOB_FOLDER.test(folder)) continue;
    const [command = '', innerId, innerFolder] = lines.replaceAll(`${APPLY_SETUP} `, '').split('\n');
    const { exit, running } = parseState(names);
    const has = (name: string) => names.split(' ').includes(name);
    jobs.set(folder, {
      target,
      folder,
      id: posix.basename(folder),
      exit,
      running: running && exit === undefined,
      command: visibleLine(has('pipe') ? `Codex's runtime: ${command.slice(0, -1) || 'idle'}` : command, 1000),
      detached: has('detached'),
      isServer: has('pipe'),
      started: /^\d{1,11}$/.test(seconds) ? new Date(Number(seconds) * 1000) : undefined,
      inner: innerOf(target, innerId, innerFolder),
    });
  }
  return { spools: records.map(([, path = '']) => posix.basename(path)), jobs: [...jobs.values()] };
}

/** A target may point only further in. */
function innerOf(outer: Target, id = '', folder = ''): JobLocation | undefined {
  if (!JOB_FOLDER.test(folder) || !(isLocal(outer) || `${id}>`.startsWith(`${outer.id}>`))) return undefined;
  try {
    return { target: parseTarget(id), folder };
  } catch {
    return undefined;
  }
}
