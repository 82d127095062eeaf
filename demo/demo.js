import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { lab, newUser, writeCodexConfig } from '../lab/lab.js';
import { startModel } from '../lab/model.js';
import { FLAGS, REQUEST, scriptScenario } from './scenario.js';

const hosts =
  lab.kind === 'namespaces' ? 'in private namespaces, each with its own Docker engine' : 'of yours on loopback';
console.log(`envhop demo: real Codex, and two real SSH servers ${hosts}.`);
console.log('The model is scripted: its calls are fixed, and every result below is what Codex returned to it.');
if (!lab.dockerHost) console.log('No Docker engine answers, so containers are skipped: this is the host half alone.');
console.log(`\n› ${REQUEST}\n`);

const model = await startModel();
const user = newUser();
writeCodexConfig(user, model);
const results = [];
const prompt = scriptScenario(model, (who, action, result) => {
  const output = result.replace(/^.*?Output:\n/s, '').trim();
  results.push(output);
  const lines = output === '{}' ? [] : output.split('\n').filter((line) => !/^(From now on|user |sys )/.test(line));
  console.log(
    [`${(who === 'main' ? 'main thread' : `subagent ${who}`).padEnd(12)} ${action}`, ...lines].join(
      `\n${' '.repeat(15)}`,
    ),
  );
});

const options = { cwd: user.project, env: user.env, stdio: ['ignore', 'ignore', 'pipe'] };
const codex = spawn('envhop', ['codex', ...FLAGS, prompt], options);
const [log, [code]] = await Promise.all([text(codex.stderr), once(codex, 'exit')]);
model.close();

const benchmarks = results.filter((result) => /checksum \d+/.test(result)).length;
if (code === 0 && benchmarks === 2 && results.at(-1) === 'running on this machine') {
  console.log(
    `\nBoth benchmarks ran in their ${lab.dockerHost ? 'containers' : 'hosts'}, and the main thread stayed local.`,
  );
} else {
  console.error(
    `\nThe demo failed: Codex exited with ${code}, and ${benchmarks} of 2 benchmarks ran.\n${log}`,
    ...model.failures,
  );
  process.exitCode = 1;
}
