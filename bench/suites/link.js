import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { lab, newUser } from '../../lab/lab.js';
import { importSource } from '../import-source.js';
import { interleave, program, reportRatio } from '../measure.js';

export default async function link() {
  const { env } = newUser();
  process.env.PATH = lab.path;
  const { Machines, parseTarget } = await importSource('machine/machines.ts', 'hops/target.ts');
  const ssh = program(['ssh', 'h1', 'true'], { env });
  const opened = [];
  const connect = async () => {
    opened.push(new Machines({ connectSeconds: 15 }));
    await opened.at(-1).to(parseTarget('ssh:h1')).open();
  };
  const exec = program(['envhop', 'exec', 'ssh:h1', '--', 'true'], { env });
  const [plain, connected, whole] = await interleave(15, ssh, connect, exec);
  await Promise.all(opened.map((machines) => machines.close()));
  reportRatio('connect a link, against `ssh host true`', connected, plain, 1.3);
  reportRatio('`envhop exec`, with the start of Node', whole, plain);
  await keptConnection();
}

async function keptConnection() {
  const [first, kept] = [newUserWhoKeeps(), newUserWhoKeeps()];
  const envhop = ({ env }, ...args) => program(['envhop', ...args], { env });
  const exec = (user) => envhop(user, 'exec', 'ssh:h1', '--', 'true');
  const [firstMs, , keptMs] = await interleave(15, exec(first), envhop(first, 'disconnect'), exec(kept));
  await envhop(kept, 'disconnect')();
  reportRatio('`envhop exec` on a kept connection / a first', keptMs, firstMs, 0.4);
}

function newUserWhoKeeps() {
  const user = newUser();
  mkdirSync(user.env.ENVHOP_HOME, { mode: 0o700 });
  writeFileSync(join(user.env.ENVHOP_HOME, 'config.toml'), 'keep_connection = "10m"\n');
  return user;
}
