// An account with start-up files of the test's own, as the `local` target.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { which } from '../../lab/programs.js';
import { LOCAL } from '../../src/hops/target.ts';
import { Machines } from '../../src/machine/machines.ts';
import { runJob } from './jobs.js';

/** This process takes its environment until the test ends, so such tests cannot be concurrent. */
export function newAccount(shell, files, variables = {}) {
  const home = realpathSync(mkdtempSync('/tmp/envhop-account-'));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(home, name)), { recursive: true });
    writeFileSync(join(home, name), `${text}\n`, { mode: 0o755 });
  }
  const path = shell.includes('/') ? shell : which(shell);
  mkdirSync(join(home, '.bin'));
  symlinkSync(path, join(home, '.bin', basename(path)));
  const env = { HOME: home, TMPDIR: home, ENVHOP_HOME: join(home, '.envhop'), SHELL: path, ...variables };
  env.PATH = `${home}/.bin:${process.env.PATH}`;
  for (const name of Object.keys(process.env)) if (/^(TERM|TMUX|XDG_.*)$/.test(name)) vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);

  const machines = new Machines({ connectSeconds: 30, mayPrompt: false });
  onTestFinished(async () => {
    await machines.close();
    vi.unstubAllEnvs();
    rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  });
  const run = (command, more) => runJob(machines.to(LOCAL), command, { cwd: home, ...more });
  const output = async (command, more) => (await run(command, more)).output;
  return { home, run, output, login: () => machines.to(LOCAL).loginEnvironment() };
}
