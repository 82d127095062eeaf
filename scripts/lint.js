// Biome on the code, and ShellCheck on every shell script. It installs nothing.
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';

const NOT_OURS = ['.git', 'node_modules', 'dist'];

const passed = [
  run('node_modules/.bin/biome', ['check', '--error-on-warnings'], 'Run `npm ci`.'),
  run(
    'shellcheck',
    ['.ci/run', ...scriptsIn('.')],
    'Install it with `apt install shellcheck` or `brew install shellcheck`.',
  ),
];
process.exitCode = passed.every(Boolean) ? 0 : 1;

function run(program, args, advice) {
  const { status, error } = spawnSync(program, args, { stdio: 'inherit' });
  if (error) console.error(`Cannot run ${program} (${error.code}). ${advice}`);
  return status === 0;
}

function scriptsIn(folder) {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return NOT_OURS.includes(entry.name) ? [] : scriptsIn(path);
    return entry.name.endsWith('.sh') ? [path] : [];
  });
}
