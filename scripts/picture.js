// Makes docs/tui.svg: Codex's real TUI in a container on a host, with a scripted model.
import { execFileSync } from 'node:child_process';
import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fixTest, makeRepository } from '../demo/fix.js';
import { PLAIN_MODEL } from '../lab/agent.js';
import { dockerRun, lab, newUser, writeCodexConfig } from '../lab/lab.js';
import { startModel } from '../lab/model.js';
import { screenToSvg } from './screen-to-svg.js';

const [COLUMNS, ROWS] = [108, 28];
const TARGET = 'ssh:h1>docker:app';

const [model, user] = [await startModel(), newUser()];
const tables = '[tui]\nstatus_line = ["current-dir", "model-with-reasoning"]\nshow_tooltips = false';
writeCodexConfig(user, { url: model.url, model: PLAIN_MODEL, tables });
const run = (...[program, ...args]) => execFileSync(program, args, { env: user.env, encoding: 'utf8' });
const tmux = (...words) => run('tmux', '-u', '-S', join(user.home, 'tmux'), '-f', '/dev/null', ...words);
run('ssh', 'h1', dockerRun('app'));
// Codex opens with a warning unless it finds bubblewrap on PATH.
symlinkSync(
  run('find', 'node_modules/@openai', '-name', 'bwrap').replace(/(.*)\n.*/s, `${process.cwd()}/$1`),
  `${lab.dir}/bin/bwrap`,
);

makeRepository(user);
const { prompt, finished } = model.turn(
  (agent) => fixTest(agent, TARGET),
  'The test fails in the app container on h1.',
  'Fix it there.',
);
const command = ['envhop', 'codex', '--allow', TARGET, '--unconfined', TARGET, prompt];
tmux('new-session', '-d', '-x', `${COLUMNS}`, '-y', `${ROWS}`, '-c', user.project, ...command);
await finished;
await sleep(2000);
tmux('send-keys', 'C-t');
await sleep(1000);
const screen = tmux('capture-pane', '-p', '-e');
tmux('kill-server');
model.close();

if (!screen.includes(`${TARGET} (unconfined)`)) throw new Error(`The status line lacks the target:\n${screen}`);
if (!screen.includes('came home')) throw new Error(`Nothing came home:\n${screen}`);
writeFileSync('docs/tui.svg', screenToSvg(screen, COLUMNS));
