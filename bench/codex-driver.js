import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { PLAIN_MODEL } from '../lab/agent.js';
import { newUser, writeCodexConfig } from '../lab/lab.js';
import { startModel } from '../lab/model.js';

/** Starts a turn of real Codex, with full access, and hands out its scripted model so that calls can be timed. */
export async function driveCodex([program, ...args], { user = newUser(), resume } = {}) {
  const model = await startModel();
  writeCodexConfig(user, { url: model.url, model: PLAIN_MODEL, top: 'sandbox_mode = "danger-full-access"' });
  return new Promise((resolve, reject) => {
    const { prompt } = model.turn(
      (agent) => new Promise((endTurn) => resolve({ agent, pid: child.pid, exited, stop: () => endTurn() ?? exited })),
    );
    const words = [...args, 'exec', '--skip-git-repo-check', ...(resume ? ['resume', resume] : []), prompt];
    const child = spawn(program, words, { cwd: user.project, env: user.env, stdio: 'ignore' });
    const exited = once(child, 'exit').then(([code]) => {
      model.close();
      reject(new Error(`${program} ended with ${code}.`));
    });
  });
}
