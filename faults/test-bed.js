// Two containers on a small disk, behind a wire. All of it is inspected directly, so that no verdict rests on envhop.
import { execFile } from 'node:child_process';
import { chmodSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { dockerRun, lab, newUser, unique } from '../lab/lab.js';
import { startWire } from '../lab/wire.js';

export const sh = async (command) =>
  (await promisify(execFile)('sh', ['-c', command], { env: { PATH: lab.path } })).stdout.trim();

/** With `roomyCache`, Codex's runtime has a disk that is never filled. */
export async function newTestBed(roomyCache, stateMegabytes = 8) {
  const [user, wire, dir] = [newUser(), await startWire('h1', { roundTripMs: 10 }), mkdtempSync(join(lab.dir, 'bed-'))];
  const [ledger, disk, cache] = ['ledger', 'disk', 'cache'].map((name) => join(dir, name));
  for (const folder of [ledger, disk, cache, user.env.ENVHOP_HOME]) mkdirSync(folder);
  for (const folder of [dir, ledger]) chmodSync(folder, 0o777);
  // The same path on this machine, the host and the containers, so that a command shows up wherever it runs.
  writeFileSync(join(ledger, 'runs'), '');
  chmodSync(join(ledger, 'runs'), 0o666);
  await sh(
    `ssh admin@h1 sudo mount -t tmpfs -o size=24m tmpfs ${disk} && mount -t tmpfs -o size=${stateMegabytes}m tmpfs ${user.env.ENVHOP_HOME}`,
  );
  const seen = join(rootOfHost(), disk);

  const places = [];
  for (const name of [unique('a'), unique('b')]) {
    const mounts = [`${disk}/${name}/work:/work`, `${disk}/${name}/tmp:/tmp`, `${ledger}:${ledger}`];
    mounts.push(`${roomyCache ? cache : `${disk}/${name}/cache`}:/root/.cache`);
    await sh(dockerRun(name, `--read-only --workdir /work ${mounts.map((mount) => `-v ${mount}`).join(' ')}`));
    places.push({
      name,
      id: `${wire.id}>docker:${name}`,
      work: join(seen, name, 'work'),
      tmp: join(seen, name, 'tmp'),
      cache: join(seen, name, 'cache'),
    });
  }
  return {
    user,
    wire,
    places,
    ledger: join(ledger, 'runs'),
    disks: [seen, user.env.ENVHOP_HOME],
    async close() {
      wire.close();
      await sh(
        `docker rm --force ${places.map(({ name }) => name).join(' ')} && umount --lazy ${user.env.ENVHOP_HOME}`,
      );
    },
  };
}

function rootOfHost() {
  const isInit = (pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, 'utf8').endsWith(`namespaces.sh\0host\0${lab.dir}\0${1}\0`);
    } catch {
      return false;
    }
  };
  return `/proc/${readdirSync('/proc').find(isInit)}/root`;
}
