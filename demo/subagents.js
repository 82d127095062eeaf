// The demo's second script for the model: two subagents each benchmark in a container of their own, on a host of their own.
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { addFile } from '../lab/agent.js';
import { dockerRun, lab } from '../lab/lab.js';

const BENCHMARK = readFileSync(new URL('matmul.awk', import.meta.url), 'utf8').trimEnd();
const WHERE = 'echo "running on ${LAB_HOST:-this machine}"';

export const REQUEST =
  'Use one subagent each for the hosts h1 and h2. Each starts a container there, ' +
  'writes a small matrix multiplication benchmark into it, and runs it. Stay local yourself.';

/** Codex's sandbox stays on. It needs the network switch to let `docker run` reach the engine's socket. */
export const FLAGS = [
  ...['--allow', 'ssh:h*', '--allow', 'ssh:h*>docker:matmul-*', '--unconfined', 'ssh:h*>docker:matmul-*'],
  ...['exec', '--sandbox', 'workspace-write', '-c', 'sandbox_workspace_write.network_access=true'],
];

/** Returns the prompt. `report(who, action, result)` gets each call with the result that the model really got. */
export function scriptScenario(model, report) {
  const tag = `${basename(lab.dir).slice(-4)}${process.pid}`.toLowerCase();
  const subagent = (host) =>
    model.turn((agent) => benchmark(agent, host, `matmul-${host}-${tag}`, report), `Benchmark ${host}.`);
  return model.turn(async (agent) => {
    const turns = Object.keys(lab.hosts).map((host) => ({ host, ...subagent(host) }));
    for (const { host, prompt } of turns) await agent.spawn(prompt, `bench_${host}`);
    await Promise.all(turns.map((turn) => turn.finished));
    report('main', `$ ${WHERE}`, await agent.shell(WHERE));
    return 'Both benchmarks have run.';
  }, REQUEST).prompt;
}

async function benchmark(agent, host, container, report) {
  const did = async (action, result) => report(host, action, await result);
  // A subagent of a code-cell model names its environment in each call, as the result of env_switch tells it to.
  let id = `ssh:${host}`;
  const shell = (cmd, shown = cmd) =>
    did(`$ ${shown}`, agent.shell(cmd, agent.usesCells ? { environment_id: id } : {}));

  await did(`env_switch ${id}`, agent.switch('ssh', { host }));
  await shell(WHERE);
  if (lab.dockerHost) {
    await shell(`${dockerRun(container)} | cut -c1-12`, `docker run --detach --name ${container} busybox`);
    id = `${id}>docker:${container}`;
    await did(`env_switch ${id}`, agent.switch('docker', { container, extend: 'current', cwd: '/tmp' }));
  }
  await did('apply_patch matmul.awk', agent.patch(addFile('matmul.awk', BENCHMARK, agent.usesCells && id)));
  await shell('time -p awk -v n=60 -f matmul.awk');
}
