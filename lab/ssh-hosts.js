import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { shellWord, which, writeScript } from './programs.js';

/** Gives a new user short names, and puts the output of `envhop ssh-config` at the top of their ssh config. */
export function addSshHosts({ home, env }, names) {
  const [bin, file] = [join(home, 'bin'), join(home, '.ssh/config')];
  for (const folder of [bin, env.ENVHOP_HOME]) mkdirSync(folder);
  const lines = Object.entries(names).map(([name, id]) => `${name} = "${id}"\n`);
  writeFileSync(join(env.ENVHOP_HOME, 'config.toml'), `[names]\n${lines.join('')}`);
  // OpenSSH finds the home folder by the account, and not by HOME.
  for (const program of ['ssh', 'scp', 'sftp'])
    writeScript(join(bin, program), `exec ${shellWord(which(program))} -F ${shellWord(file)} "$@"`);
  env.PATH = `${bin}:${env.PATH}`;
  const block = execFileSync('envhop', ['ssh-config'], { env, encoding: 'utf8' });
  writeFileSync(file, block + readFileSync(file, 'utf8'));
  return { file, block };
}
