// Makes docs/tui.svg: the README's everyday job in Codex's real TUI, with a scripted model.
import { execFileSync } from 'node:child_process';
import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { FIX, makeRepository } from '../demo/fix.js';
import { PLAIN_MODEL } from '../lab/agent.js';
import { dockerRun, lab, newUser, writeCodexConfig } from '../lab/lab.js';
import { startModel } from '../lab/model.js';
import { screenToSvg } from './screen-to-svg.js';

const [COLUMNS, ROWS] = [100, 32];
const TARGET = 'ssh:box>docker:app';

const [model, user] = [await startModel(), newUser()];
const tables = '[tui]\nstatus_line = ["current-dir", "model-with-reasoning"]\nshow_tooltips = false';
writeCodexConfig(user, { url: model.url, model: PLAIN_MODEL, tables });
const run = (...[program, ...args]) => execFileSync(program, args, { env: user.env, encoding: 'utf8' });
const tmux = (...words) => run('tmux', '-u', '-S', join(user.home, 'tmux'), '-f', '/dev/null', ...words);
const { address, port } = lab.hosts.h1;
writeFileSync(join(lab.dir, 'ssh_config.d/box'), `Host box\n HostName ${address}\n Port ${port}\n HostKeyAlias h1\n`);
run('ssh', 'box', dockerRun('app'));
// Codex opens with a warning unless it finds bubblewrap on PATH.
symlinkSync(
  run('find', 'node_modules/@openai', '-name', 'bwrap').replace(/(.*)\n.*/s, `${process.cwd()}/$1`),
  `${lab.dir}/bin/bwrap`,
);

makeRepository(user);
async function fix(agent) {
  await agent.shell('sh test.sh');
  await agent.patch(FIX);
  await agent.shell('sh test.sh');
  return 'mean.sh divided by one too many. The test passes now.';
}
const { prompt, finished } = model.turn(fix, 'The test fails.', 'Fix it.');
const command = ['envhop', 'codex', '--target', TARGET, '--bring', '--unconfined', TARGET, prompt];
tmux('new-session', '-d', '-x', `${COLUMNS}`, '-y', `${ROWS}`, '-c', user.project, ...command);
await finished;
await screenWith('came home');
tmux('send-keys', 'C-t');
const screen = await screenWith('FAIL on app', 'PASS on app', 'came home', `${TARGET} (unconfined)`);
tmux('kill-server');
model.close();
writeFileSync('docs/tui.svg', screenToSvg(screen, COLUMNS));

async function screenWith(...texts) {
  for (let tries = 0; ; tries++) {
    await sleep(1000);
    const shown = tmux('capture-pane', '-p', '-e');
    const missing = texts.find((text) => !shown.includes(text));
    if (!missing) return shown;
    if (tries === 60) throw new Error(`The screen lacks "${missing}":\n${shown}`);
  }
}
