// npm runs this after `npm ci`, before `npm pack`, and twice inside the clone when it installs from a git URL.
import { execFileSync } from 'node:child_process';
import { existsSync, lstatSync, mkdirSync, realpathSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';

// Under `npm install --global GIT-URL`, npm's install in the clone inherits --global and leaves it without tools.
if (!existsSync('node_modules/esbuild')) {
  const flags = ['--global=false', '--prefix=.', '--include=dev', '--ignore-scripts'];
  execFileSync('npm', ['ci', ...flags], { stdio: ['ignore', 2, 2] });
}
await import('./build.js');
dropLinkToClone();

/** That inner install also links the global package to the clone, which npm is about to delete. */
function dropLinkToClone() {
  const { npm_config_global_prefix: prefix, _PACOTE_NO_PREPARE_: innerRun } = process.env;
  if (!prefix || innerRun || !basename(process.cwd()).startsWith('git-clone')) return;
  const installed = join(prefix, 'lib/node_modules/envhop');
  if (!lstatSync(installed, { throwIfNoEntry: false })?.isSymbolicLink()) return;
  if (realpathSync(installed) !== realpathSync('.')) return;
  rmSync(installed);
  mkdirSync(installed);
}
