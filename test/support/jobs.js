// Runs jobs on a `Machine` in the test's own process.
import { execFileSync } from 'node:child_process';
import { renameSync, rmSync } from 'node:fs';

export const readAll = async (job) => (await job.read(0, 1 << 22)).bytes.toString();

/** `command` is a line for the shell, or an argv. */
export async function runJob(machine, command, more = {}) {
  const what = Array.isArray(command) ? { argv: command } : { shellCommand: command };
  const job = await machine.startJob({ ...what, cwd: '/', label: 'test', ...more });
  let output;
  const read = async () => {
    output = await readAll(job);
    return true;
  };
  const exit = await job.follow({ read, ms: 60_000 });
  job.release();
  return { exit, output };
}

/** A number of seconds by which one `sleep` is told from all others. */
export const newMarker = () => String(Math.floor(1e8 + Math.random() * 1e8));

/** The processes on this machine that run `sleep MARKER`. */
export function sleeperPids(marker) {
  const lines = execFileSync('/bin/ps', ['-A', '-o', 'pid=', '-o', 'args=']).toString().split('\n');
  return lines
    .filter((line) => new RegExp(`^ *\\d+ sleep ${marker}$`).test(line))
    .map((line) => Number.parseInt(line, 10));
}

export const sleepers = (marker) => sleeperPids(marker).length;

/** It is renamed first, since envhop may be making the next job's folder in it just then. */
export function removeSpool(spool) {
  renameSync(spool, `${spool}.removed`);
  rmSync(`${spool}.removed`, { recursive: true });
}

/** Shell text. One `rm` fails with "Directory not empty" if envhop makes the next job's folder meanwhile. */
export const removeWhileInUse = (path) => `until rm -rf ${path} 2>/dev/null; do :; done`;
