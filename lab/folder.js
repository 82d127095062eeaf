import { execFileSync } from 'node:child_process';
import {
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { which } from './programs.js';

const GIT = which('git');

/** A folder, whose files are given and returned as `{path: text}`. A link is `-> TEXT`, and `null` deletes. */
export function folderAt(root) {
  const at = (path) => join(root, path);
  const git = (...args) =>
    execFileSync(GIT, ['-c', 'user.name=Dev', '-c', 'user.email=dev@example.com', ...args], {
      cwd: root,
      encoding: 'utf8',
      env: { PATH: '/usr/bin:/bin', HOME: root },
    });
  function write(files) {
    for (const [path, text] of Object.entries(files)) {
      const isPlain = typeof text === 'string' && !text.startsWith('-> ');
      if (!isPlain || !lstatSync(at(path), { throwIfNoEntry: false })?.isFile()) {
        rmSync(at(path), { recursive: true, force: true });
      }
      if (text === null) continue;
      mkdirSync(dirname(at(path)), { recursive: true });
      if (isPlain || Buffer.isBuffer(text)) writeFileSync(at(path), text);
      else symlinkSync(text.slice(3), at(path));
    }
  }
  function entries(folder) {
    return readdirSync(at(folder), { withFileTypes: true }).flatMap((entry) => {
      const path = join(folder, entry.name);
      if (entry.name === '.git' || entry.name === '.envhop-sync') return [];
      if (entry.isDirectory()) return entries(path);
      return [[path, entry.isSymbolicLink() ? `-> ${readlinkSync(at(path))}` : readFileSync(at(path), 'utf8')]];
    });
  }
  return { root, at, git, write, read: () => Object.fromEntries(entries('.')) };
}
