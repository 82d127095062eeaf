import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { lab } from '../lab/lab.js';
import { PATIENCE_MS, within } from './waiting.js';

export const sh = async (command) =>
  (await promisify(execFile)('sh', ['-c', command], { env: { PATH: lab.path } })).stdout.trim();

/** Returns false if the process has just ended. */
export function kill(pid, signal = 'SIGKILL') {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}

/** `output` grows while it runs. `ended` waits for whatever holds that output too, such as an agent that is orphaned. */
export function startAs({ project, env }, [program, ...args]) {
  const child = spawn(program, args, { cwd: project, env, stdio: ['ignore', 'pipe', 'pipe'] });
  const output = { stdout: '', stderr: '' };
  for (const name of Object.keys(output)) child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  const ended = once(child, 'close').then(([code]) => ({ code, ...output }));
  const printed = Promise.race([once(child.stdout, 'data'), ended]);
  const isRunning = () => child.exitCode === null && child.signalCode === null;
  return { pid: child.pid, output, printed, ended, isRunning };
}

export function procFile(pid, name) {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'utf8');
  } catch {
    return '';
  }
}

/** The lab sees the processes of its hosts and their containers too. */
export const processesWith = (variable) =>
  readdirSync('/proc')
    .filter((pid) => procFile(pid, 'environ').split('\0').includes(variable))
    .map((pid) => ({ pid: Number(pid), command: procFile(pid, 'cmdline').replaceAll('\0', ' ') }));

/** Runs an envhop that no fault strikes. */
export async function envhop({ user }, ...args) {
  const ended = await within(PATIENCE_MS, startAs(user, ['envhop', ...args]).ended);
  if (!ended) throw new Error(`envhop ${args.join(' ')} hangs.`);
  return ended;
}

/** The same for one that has to succeed. */
export async function envhopOutput(bed, ...args) {
  const { code, stdout, stderr } = await envhop(bed, ...args);
  if (code !== 0) throw new Error(`With no fault, envhop ${args[0]} failed: ${stderr}`);
  return stdout.trim();
}
