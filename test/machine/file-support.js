import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import {
  existsSync,
  lstatSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

const { PATH } = process.env;

/** A folder of a set-up that `script` has filled. Checks run with this machine's own tools. */
export function filledFolder(shell, script = '') {
  const dir = shell.newFolder();
  const sh = (more) => execFileSync('/bin/sh', ['-ec', more], { cwd: dir, env: { PATH }, encoding: 'latin1' });
  sh(script);
  const at = (name) => `${dir}/${name}`;
  return { dir, sh, at, here: (name) => ({ machine: shell.machine, path: at(name) }) };
}

/** For the rest of the test, runs `before` in a shell whenever the set-up starts one of these programs. */
export function intercept(shell, programs, before) {
  for (const name of programs.filter((program) => existsSync(join(shell.bin, program)))) {
    const path = join(shell.bin, name);
    const real = readlinkSync(path);
    const command = realpathSync(path).endsWith('/busybox') ? `${real} ${name}` : real;
    rmSync(path);
    writeFileSync(path, `#!/bin/sh\n${before}\nexec ${command} "$@"\n`, { mode: 0o755 });
    onTestFinished(() => {
      rmSync(path);
      symlinkSync(real, path);
    });
  }
}

/** Changes files as a tool does. Each value is a function of the old text, new text, or `null` to remove the file. */
export function change(machine, files) {
  const plan = async ([path, next]) => {
    const entry = await machine.inspect(path, typeof next === 'function' ? 64e6 : 0);
    const text = typeof next === 'function' ? next(entry.content.toString()) : next;
    return { entry, content: text === null ? undefined : Buffer.from(text) };
  };
  return machine.changeFiles(() => Promise.all(Object.entries(files).map(plan)));
}

/** A line for each name below a folder, with its mode, link count and content. */
export function treeOf(folder, below = '') {
  const bytesOf = (name) => Buffer.concat([Buffer.from(folder), Buffer.from(name, 'latin1')]);
  return readdirSync(bytesOf(below), 'latin1')
    .sort()
    .flatMap((entry) => {
      const name = `${below}/${entry}`;
      const stats = lstatSync(bytesOf(name));
      const about = `${name} ${stats.mode.toString(8)}`;
      if (stats.isDirectory()) return [about, ...treeOf(folder, name)];
      if (stats.isSymbolicLink()) return `${name} -> ${readlinkSync(bytesOf(name))}`;
      return stats.isFile()
        ? `${about} ${stats.nlink} ${createHash('sha1')
            .update(readFileSync(bytesOf(name)))
            .digest('hex')}`
        : about;
    });
}

/** A Mac's disk takes only UTF-8. */
const ODD_NAME = process.platform === 'darwin' ? 'cafe' : 'caf\\351';

export const AWKWARD_TREE = `mkdir -p tree/empty tree/locked "tree/$(printf %0120d 1)/$(printf %0120d 2)"; cd tree
for name in -rf 'a b' "it's" '$(id)' 日本 "$(printf 'two\\nlines')" "$(printf '${ODD_NAME}')" .hidden locked/in 0*/0*; do
  [ -d "./$name" ] && name=$name/deep; printf '%s' "$name" >"./$name"
done
: >nothing; head -c 300000 /dev/urandom >big; ln big same; ln -s /etc/passwd out; ln -s 0*/0* long
chmod 751 big; chmod 600 .hidden; chmod 555 locked; chmod 1777 empty`;
