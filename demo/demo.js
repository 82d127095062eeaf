import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { dockerRun, lab, newUser, unique, writeCodexConfig } from '../lab/lab.js';
import { startModel } from '../lab/model.js';
import { fixTest, makeRepository } from './fix.js';
import { servePage } from './page.js';
import { FLAGS, REQUEST, scriptScenario } from './subagents.js';

const hosts =
  lab.kind === 'namespaces' ? 'in private namespaces, each with its own Docker engine' : 'of yours on loopback';
console.log(`envhop demo: real Codex, and two real SSH servers ${hosts}.`);
console.log('The model is scripted: its calls are fixed, and every result below is what Codex returned to it.');
if (!lab.dockerHost) console.log('No Docker engine answers, so containers are skipped: this is the host half alone.');

const model = await startModel();
try {
  const container = lab.dockerHost && unique('app');
  if (container) execFileSync('ssh', ['h1', dockerRun(container)], { env: { PATH: lab.path } });
  await showFix(container ? `ssh:h1>docker:${container}` : 'ssh:h1');
  if (container) await showPage(container);
  await showSubagents();
} catch (error) {
  console.error(`\nThe demo failed: ${error.message}`, ...model.failures);
  process.exitCode = 1;
} finally {
  model.close();
}

async function showFix(target) {
  const user = newUser();
  const git = makeRepository(user);
  const request = `This repository's test fails in ${target}. Fix it there.`;
  console.log(`\n› ${request}\n`);

  const results = [];
  const report = (action, result) => results.push(show('main thread', action, result));
  const { prompt } = model.turn((agent) => fixTest(agent, target, report), request);
  const flags = ['--allow', target, '--unconfined', target, 'exec', '--sandbox', 'workspace-write'];
  const log = await runCodex(user, [...flags, prompt]);
  const diff = git('diff');
  console.log(`\n${log.match(/^envhop: .*came home.*/gm)?.join('\n')}\n\nOn this machine: $ git diff\n${diff}`);
  const isFixed = /^FAIL/m.test(results[1]) && /^PASS/.test(results[3]) && diff.includes('+echo $((sum / $#))');
  if (!isFixed || results[1].includes('.env\n')) throw new Error(`the fix is not home, or .env was sent.\n${log}`);
  console.log(`The test was fixed in ${target}, and the fix is in the local repository. The ignored .env never left.`);
}

async function showPage(container) {
  const target = `ssh:h1>docker:${container}`;
  const request = `Serve a page in ${target}, which has no network, and let me open it.`;
  console.log(`\n› ${request}\n`);
  let page;
  const { prompt } = model.turn(async (agent) => {
    const url = await servePage(agent, target, (action, result) => show('main thread', action, result));
    page = await (await fetch(url)).text();
    console.log(`\nOn this machine: GET ${url}\n${page}`);
  }, request);
  const flags = ['--allow', target, '--unconfined', target, 'exec', '--skip-git-repo-check'];
  const log = await runCodex(newUser(), [...flags, '--sandbox', 'workspace-write', prompt]);
  if (!page?.includes(container)) throw new Error(`the page did not come from the container.\n${log}`);
  console.log("The page came from the container's own loopback, which `ssh -L` cannot reach.");
}

async function showSubagents() {
  console.log(`\n› ${REQUEST}\n`);
  const results = [];
  const prompt = scriptScenario(model, (who, action, result) => {
    results.push(show(who === 'main' ? 'main thread' : `subagent ${who}`, action, result));
  });
  const log = await runCodex(newUser(), [...FLAGS, prompt]);
  const benchmarks = results.filter((result) => /checksum \d+/.test(result)).length;
  if (benchmarks !== 2 || results.at(-1) !== 'running on this machine')
    throw new Error(`${benchmarks} of 2 benchmarks ran.\n${log}`);
  console.log(
    `\nBoth benchmarks ran in their ${lab.dockerHost ? 'containers' : 'hosts'}, and the main thread stayed local.`,
  );
}

/** Returns what envhop and Codex wrote on stderr. */
async function runCodex(user, args) {
  writeCodexConfig(user, model);
  const options = { cwd: user.project, env: user.env, stdio: ['ignore', 'ignore', 'pipe'] };
  const codex = spawn('envhop', ['codex', ...args], options);
  const [log, [code]] = await Promise.all([text(codex.stderr), once(codex, 'exit')]);
  if (code !== 0) throw new Error(`Codex exited with ${code}.\n${log}`);
  return log;
}

/** Prints a call, and returns its output. */
function show(who, action, result) {
  const output = result.replace(/^.*?Output:\n/s, '').trim();
  const lines = output === '{}' ? [] : output.split('\n').filter((line) => !/^(From now on|user |sys )/.test(line));
  console.log([`${who.padEnd(12)} ${action}`, ...lines].join(`\n${' '.repeat(15)}`));
  return output;
}
