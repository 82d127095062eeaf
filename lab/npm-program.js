// Real agents for the lab. They are no dependencies, since that would slow every install from git.
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { lab } from './lab.js';
import { must, ROOT } from './programs.js';

/** Puts `command` on the lab's PATH, fetching its package from npm the first time. Returns the package's `file`. */
export function installFromNpm(command, { name, version, file }) {
  const folder = join(ROOT, 'node_modules/.cache', `${command}-${version}`);
  const program = join(folder, 'node_modules', name, file);
  if (!existsSync(program)) fetchInto(folder, `${name}@${version}`);
  unlessDoneByAnother(() => symlinkSync(program, join(lab.dir, 'bin', command)));
  return program;
}

function fetchInto(folder, wanted) {
  mkdirSync(join(folder, '..'), { recursive: true });
  const part = mkdtempSync(`${folder}.part-`);
  try {
    const args = ['install', '--prefix', part, '--ignore-scripts', '--no-audit', '--omit=optional', wanted];
    must('npm', args, { cwd: part, env: { PATH: lab.path } });
    unlessDoneByAnother(() => renameSync(part, folder));
  } finally {
    rmSync(part, { recursive: true, force: true });
  }
}

/** Test files run side by side. */
function unlessDoneByAnother(step) {
  try {
    step();
  } catch (error) {
    if (error.code !== 'EEXIST' && error.code !== 'ENOTEMPTY') throw error;
  }
}
