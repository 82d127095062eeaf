// A folder with files in it, in which a tool runs without a server around it.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

export function newToolFolder(shell, files) {
  const cwd = shell.newFolder();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), content);
  }
  return { machine: shell.machine, cwd, home: shell.home, signal: new AbortController().signal };
}
