import { readFileSync } from 'node:fs';
import { execaSync } from 'execa';
import { trace, traceDropped } from '../base/trace.ts';

/** When a live process started, which tells it from a later one with its number. `undefined` if it is gone. */
export function startOf(pid: number): string | undefined {
  if (!Number.isInteger(pid) || pid < 1) return undefined;
  const [state = 'Z', start] = process.platform === 'linux' ? fromProc(pid) : fromPs(pid);
  return state.startsWith('Z') ? undefined : start;
}

function fromProc(pid: number): (string | undefined)[] {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return [fields[0], fields[19]];
  } catch {
    // There is no such process.
    return [];
  }
}

function fromPs(pid: number): string[] {
  const env = { PATH: process.env.PATH, TZ: 'UTC' };
  trace('client', { program: 'ps' });
  const { stdout } = execaSync('ps', ['-o', 'stat=,lstart=', '-p', String(pid)], {
    env,
    extendEnv: false,
    reject: false,
  });
  const [state, ...start] = stdout?.match(/\S+/g) ?? [];
  return state ? [state, start.join('-')] : [];
}

/** A negative `pid` names a group. */
export function signal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch (error) {
    // It has ended already.
    traceDropped('signalling a process', error);
  }
}

/** How long an agent has between being asked to end and being killed. */
export const GRACE_SECONDS = 5;
