import { appendFileSync, rmSync, statfsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { processesOf } from '../lab/lab.js';
import { kill, sh } from './processes.js';

export const CUT = 'Link cut';
export const KILL_SSH = 'ssh killed';
export const KILL_ENVHOP = 'envhop killed';
const KILL_AGENT = 'Agent killed';
export const RESTART = 'Container restarted';
export const FILL = 'Disk filled';
export const SAVE = 'File saved';
export const INTERRUPT = 'Ctrl-C';

/** Each strikes at once, and returns whether it found something to strike, or else the function that mends it. */
export const FAULTS = {
  [CUT]: ({ bed }) => bed.wire.cut() ?? true,
  [KILL_SSH]: ({ bed }) => killPrograms(bed.user, /^(\S*\/)?ssh /),
  [KILL_ENVHOP]: ({ pid }) => kill(pid),
  [KILL_AGENT]: ({ bed }) => killPrograms(bed.user, /^(\S*\/)?(codex|claude|opencode) /),
  [RESTART]: ({ place }) => sh(`docker restart -t 0 ${place.name}`).then(() => true),
  [FILL]: ({ bed }) => fill(bed.disks),
  [SAVE]: ({ save }) => save(),
  [INTERRUPT]: ({ pid }) => kill(pid, 'SIGINT'),
};

/** The weights of the faults that suit every work in a container. Those that cost more time to recover from are rarer. */
export function usualFaults({ isAgent } = {}) {
  const mild = { [CUT]: 7, [KILL_SSH]: 6, [FILL]: 5, [RESTART]: 3 };
  return isAgent ? { ...mild, [KILL_ENVHOP]: 2, [KILL_AGENT]: 1 } : { ...mild, [KILL_ENVHOP]: 4 };
}

export const endsClient = (fault) => fault === KILL_ENVHOP || fault === KILL_AGENT;

function killPrograms(user, pattern) {
  const killed = processesOf(user).filter(({ pid, command }) => pattern.test(command) && kill(pid));
  return killed.length > 0;
}

function fill(disks) {
  const fillers = disks.map((disk) => join(disk, 'filler'));
  for (const filler of fillers) {
    const { bavail, bsize } = statfsSync(dirname(filler));
    try {
      for (const zeros = Buffer.alloc((bavail + 1) * bsize); ; ) appendFileSync(filler, zeros);
    } catch (error) {
      if (error.code !== 'ENOSPC') throw error;
    }
  }
  return () => fillers.map((filler) => rmSync(filler, { force: true }));
}
