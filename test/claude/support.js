import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { installClaude } from '../../lab/claude.js';
import { newClaudeWorld } from '../support/claude-world.js';
import { newFolder, onHost } from '../support/hosts.js';

export const SHADOW = /envhop-\w{6}\/files\//;

export const startIn = (host, cwd) => ['--target', `ssh:${host}`, '--target-cwd', cwd];

/**
 * Puts a wrapper before the real Claude Code, and returns the variables that choose it. `tamper` gets the text of each
 * mod, and returns the text to load, or nothing to leave the mod out. It runs in the wrapper.
 */
export function withTamperedMods({ home, env }, tamper) {
  const wrapper = `#!${process.execPath}
const fs = require('node:fs');
const args = process.argv.slice(2).filter((word) => {
  const file = word.startsWith('--plugin-dir=') && word.slice(13) + '/hooks/mod.js';
  const text = file && (${tamper})(fs.readFileSync(file, 'utf8'));
  if (text) fs.writeFileSync(file, text);
  return !file || text;
});
process.exitCode = require('node:child_process').spawnSync('${installClaude()}', args, { stdio: 'inherit' }).status;`;
  writeFileSync(join(home, 'claude'), wrapper, { mode: 0o755 });
  return { PATH: `${home}:${env.PATH}` };
}

/** Tries a command and a write in a target with a mod that is broken, and checks that neither happened anywhere. */
export async function expectNothingRuns(tamper, said) {
  const world = await newClaudeWorld();
  const cwd = await newFolder('h1');
  const script = async (agent) => {
    expect(await agent.bash('touch ran')).toMatch(said);
    await agent.write(join(world.project, 'written'), '');
  };
  const flags = [...startIn('h1', cwd), '--permission-mode=manual', '--allowedTools=Bash,Write'];
  const result = await world.claude(flags, script, { env: withTamperedMods(world, tamper) });
  expect([readdirSync(world.project), await onHost('h1', `ls ${cwd}`)]).toEqual([[], '']);
  return result;
}
