import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { PLAIN_MODEL } from '../lab/agent.js';
import { newUser, writeCodexConfig } from '../lab/lab.js';
import { startModel } from '../lab/model.js';

/** Starts a turn of real Codex, with full access, and hands out its scripted model so that calls can be timed. */
export async function driveCodex([program, ...args]) {
  const [model, user] = [await startModel(), newUser()];
  writeCodexConfig(user, { url: model.url, model: PLAIN_MODEL, top: 'sandbox_mode = "danger-full-access"' });
  return new Promise((resolve, reject) => {
    const { prompt } = model.turn((agent) => new Promise((endTurn) => resolve({ agent, stop: () => stop(endTurn) })));
    const options = { cwd: user.project, env: user.env, stdio: 'ignore' };
    const exited = once(spawn(program, [...args, 'exec', '--skip-git-repo-check', prompt], options), 'exit');
    void exited.then(([code]) => reject(new Error(`${program} ended with ${code}.`)));
    async function stop(endTurn) {
      endTurn();
      await exited;
      model.close();
    }
  });
}
