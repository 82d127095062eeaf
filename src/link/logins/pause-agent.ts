// An agent's TUI reads the terminal, and what it reads goes to the model. So it is stopped while the person answers.
import { execFileSync } from 'node:child_process';
import { writeSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { traceDropped } from '../../base/trace.ts';

const PANEL_ROWS = 12;
const REDRAW_MS = 150;

/** Stops the launcher's children and clears a panel at the foot of the screen. Returns the way to undo that. */
export async function pauseAgent(launcher: number, screen: number): Promise<() => Promise<void>> {
  const stty = (...args: string[]) => execFileSync('stty', args, { stdio: [screen, 'pipe', 'ignore'] }).toString();
  const [rows = 0, columns = 0] = stty('size').split(' ').map(Number);
  const stopped = readersOf(launcher);
  const resume = () => signalAll(stopped, 'SIGCONT');
  process.once('exit', resume);
  signalAll(stopped, 'SIGSTOP');
  await sleep(REDRAW_MS);

  const top = Math.max(1, rows - PANEL_ROWS);
  const clearPanel = `\x1b[${top};1H\x1b[0m\x1b[J`;
  writeSync(screen, `\x1b7\x1b[${top};${rows}r${clearPanel}${'─'.repeat(columns)}\r\n`);
  return async () => {
    try {
      writeSync(screen, `${clearPanel}\x1b[r\x1b8`);
      // A TUI draws everything again only when the size changes.
      const now = Number(stty('size').split(' ')[1]);
      stty('cols', String(now - 1));
      resume();
      signalAll(stopped, 'SIGWINCH');
      await sleep(REDRAW_MS);
      stty('cols', String(now));
    } catch (error) {
      traceDropped('redrawing the terminal', error);
      resume();
    }
    process.off('exit', resume);
  };
}

/** The launcher's descendants in its own process group, which are those that may read its terminal. */
function readersOf(launcher: number): number[] {
  const table = execFileSync('ps', ['-A', '-o', 'pid=', '-o', 'ppid=', '-o', 'pgid='], { encoding: 'utf8' });
  const processes = [...table.matchAll(/(\d+) +(\d+) +(\d+)/g)].map((row) => row.slice(1).map(Number));
  const group = processes.find(([pid]) => pid === launcher)?.[2];
  if (group === undefined) throw new Error('The launcher is gone.');
  const family = new Set([launcher]);
  for (const member of family) {
    for (const [pid = 0, parent, pgid] of processes) if (parent === member && pgid === group) family.add(pid);
  }
  return [...family].filter((pid) => pid !== launcher && pid !== process.pid);
}

function signalAll(pids: readonly number[], signal: NodeJS.Signals): void {
  for (const pid of pids) {
    try {
      process.kill(pid, signal);
    } catch (error) {
      // It has ended since it was listed.
      traceDropped('signalling the agent', error);
    }
  }
}
