// What several suites set up.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { dockerRun, lab, newUser, unique } from '../lab/lab.js';
import { connectMcp } from '../lab/mcp.js';

export const env = { PATH: lab.path };

export const onHost = (command, host = 'h1') => execFileSync('ssh', [host, command], { env, encoding: 'utf8' }).trim();

export function newContainer(options) {
  const name = unique('bench');
  onHost(dockerRun(name, options));
  return { name, id: `ssh:h1>docker:${name}`, remove: () => onHost(`docker rm --force ${name}`) };
}

/** Returns the argv of an ssh that rides on a connection which is already open. */
export async function controlMaster(host = 'h1') {
  const socket = `${lab.dir}/${unique('master')}`;
  const master = spawn('ssh', ['-M', '-S', socket, host, 'cat'], { env, stdio: ['pipe', 'pipe', 'inherit'] });
  const roundTrip = () => once(master.stdin.write('.') && master.stdout, 'data');
  await roundTrip();
  return { argv: ['ssh', '-S', socket, host], roundTrip, close: () => once(master.stdin.end() && master, 'exit') };
}

export async function mcpIn(target, user = newUser()) {
  const mcp = await connectMcp(['envhop', 'mcp', '--allow', target], user);
  await mcp.ok('env_switch', { target });
  return mcp;
}

/** A job that fails unless the result holds `expected`. */
export const checked = (call, expected) => async () => {
  const said = await call();
  if (!said.includes(expected)) throw new Error(`Expected ${expected}, and got: ${said.slice(0, 500)}`);
};

export const echoIn = (mcp, input) => checked(() => mcp.run('echo hello', input), 'exit 0\nhello');

/** `VmRSS` is a process's memory now, and `VmHWM` the most that it has had. */
export const megabytesOf = (pid, field) =>
  Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1000;
