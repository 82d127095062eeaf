// What a command costs in a target under `envhop claude`, beside the same one on this machine under plain Claude Code.
// Each time runs from the scripted model's call to the request that brings its result.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { claudeEnvironment, installClaude, writeClaudeConfig } from '../../lab/claude.js';
import { startClaudeModel } from '../../lab/claude-model.js';
import { newUser } from '../../lab/lab.js';
import { startWire } from '../../lab/wire.js';
import { interleave, report } from '../measure.js';
import { checked, controlMaster } from '../rig.js';

const ROUNDS = 41;
const GOAL_MS = 30;

export default async function claude() {
  installClaude();
  const [model, wire] = [await startClaudeModel(), await startWire('h1', { roundTripMs: 50 })];
  for (const [name, alias] of [
    ['nearby', 'h1'],
    ['at 50 ms', wire.alias],
  ]) {
    const master = await controlMaster(alias);
    const plain = await startClaude(model, ['claude']);
    const away = await startClaude(model, ['envhop', 'claude', '--target', `ssh:${alias}`]);
    const [trip, here, there] = await interleave(ROUNDS, master.roundTrip, plain.echo, away.echo);
    const more = there - here - trip;
    const figure = `${there.toFixed(0)} - ${here.toFixed(0)} - ${trip.toFixed(0)} = ${more.toFixed(0)} ms`;
    report(`${name}: Bash - plain Bash - a round trip`, figure, `${GOAL_MS} ms`, more <= GOAL_MS);
    await Promise.all([plain, away, master].map((one) => one.close()));
  }
  wire.close();
  model.close();
}

/** Starts a turn, which stays open until `close`. */
async function startClaude(model, [program, ...args]) {
  const user = newUser();
  writeClaudeConfig(user);
  let [started, finish] = [];
  const first = new Promise((resolve) => (started = resolve));
  const { prompt } = model.turn((agent) => {
    started(agent);
    return new Promise((resolve) => (finish = resolve));
  });
  const env = { ...user.env, ...claudeEnvironment(model.url, user.home) };
  const options = { cwd: user.project, env, stdio: ['ignore', 'ignore', 'inherit'] };
  const exit = once(spawn(program, [...args, '--permission-mode=manual', '-p', prompt], options), 'exit');
  const agent = await Promise.race([first, exit.then(() => undefined)]);
  if (!agent) throw new Error(`${program} ended before its turn began.`);
  return { echo: checked(() => agent.bash('echo hello'), 'hello'), close: () => finish() ?? exit };
}
