// npm runs this after `npm ci`, before `npm pack`, and twice inside the clone when it installs from a git URL.
import { execFileSync } from 'node:child_process';
import {
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { basename, join, resolve } from 'node:path';

// Under `npm install --global GIT-URL`, npm's install in the clone inherits --global and leaves it without tools.
if (!existsSync('node_modules/esbuild')) installBuildTools();
await import('./build.js');
dropLinkToClone();

/** Everything in the lock file but the large tools of tests and checks, which are 600 MB that a build does not need. */
function installBuildTools() {
  const notForBuilds = /^(@openai\/.*|@biomejs\/biome|gpt-tokenizer|typescript|vitest)$/;
  const manifest = JSON.parse(readFileSync('package.json', 'utf8'));
  const tools = Object.entries(manifest.devDependencies).filter(([name]) => !notForBuilds.test(name));
  const folder = resolve(mkdtempSync('.build-tools-'));
  try {
    writeFileSync(
      join(folder, 'package.json'),
      JSON.stringify({ ...manifest, devDependencies: Object.fromEntries(tools) }),
    );
    copyFileSync('package-lock.json', join(folder, 'package-lock.json'));
    const flags = ['--global=false', '--prefix=.', '--include=dev', '--ignore-scripts'];
    execFileSync('npm', ['ci', ...flags], { cwd: folder, stdio: ['ignore', 2, 2] });
    rmSync('node_modules', { recursive: true, force: true });
    renameSync(join(folder, 'node_modules'), 'node_modules');
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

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
