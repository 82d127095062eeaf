import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { lab } from '../../lab/lab.js';
import { must } from '../../lab/programs.js';
import { findCodexes } from '../../src/agents/codex/launch/binary.ts';
import { unique } from '../support/hosts.js';
import { FULL_ACCESS, newWorld } from '../support/world.js';
import { exposed } from './support.js';

/** Claude Code needs a C library, which the busybox image lacks. */
export const WITH_LIBC = ['/lib', '/lib64', '/usr/lib']
  .filter(existsSync)
  .map((folder) => `--docker-arg=--volume=${folder}:${folder}:ro`);

/** Mounts a file or folder of this machine's. Hosts see the lab's folder, but perhaps not the checkout. */
export function mounted(path, inside) {
  const copy = join(lab.dir, unique('shared'));
  must('sh', ['-c', 'cp -Rl "$0" "$1" || { rm -rf "$1"; cp -R "$0" "$1"; }', path, copy]);
  return `--docker-arg=--volume=${copy}:${inside}:ro`;
}

/** Stands for an image that has Codex, which saves copying it in. */
export const withCodex = () => mounted(findCodexes().at(-1).packageFolder, '/usr/local');

export async function newCodexWorld() {
  const world = await newWorld();
  world.configure({ url: await exposed(world.model.url), top: FULL_ACCESS });
  const config = readFileSync(join(world.home, '.codex/config.toml'));
  const exec = (words, prompt) => ['codex', 'exec', '--skip-git-repo-check', ...words, prompt];
  return {
    ...world,
    execWords: exec,
    setUp: (sandbox) => sandbox.sh('cat >"$CODEX_HOME/config.toml"', { input: config }),
    /** Runs one turn, and returns its thread and all that the model was sent. */
    async talk(sandbox, words, said, script = async () => {}) {
      const seen = {};
      const { prompt } = world.model.turn(async (agent) => {
        Object.assign(seen, { thread: agent.thread, sent: JSON.stringify(agent.body.input) });
        await script(agent);
      }, said);
      await sandbox.must(exec(words, prompt));
      world.rethrow();
      return seen;
    },
  };
}
