// A user, and containers on a small disk behind a wire. All of it is inspected directly, so no verdict rests on envhop.
import { chmodSync, mkdirSync, mkdtempSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { dockerRun, lab, newUser, processesOf, unique } from '../lab/lab.js';
import { startWire } from '../lab/wire.js';
import { kill, processesWith, procFile, sh } from './processes.js';
import { lasting } from './waiting.js';

const DISK_MEGABYTES = 24;
/** Room for the last 20 pulls, and for the 16 MB of old text that may gather before it is dropped. */
const STATE_MEGABYTES = 40;
/** OpenSSH's default key exchange takes a third of a second of CPU, and most faults lead to a new login. */
const QUICK_SSH = ['KexAlgorithms curve25519-sha256', 'Ciphers aes128-gcm@openssh.com'];
const LONGEST_COMMAND = 160;

const isHostInit = (pid) => procFile(pid, 'cmdline').endsWith(`namespaces.sh\0host\0${lab.dir}\0${1}\0`);
const HOST_PID = readdirSync('/proc').find(isHostInit);
const onHost = (command) => sh(`nsenter --target ${HOST_PID} --mount --pid ${command}`);

export async function newTestBed() {
  const [user, dir] = [newUser(), mkdtempSync(join(lab.dir, 'bed-'))];
  const [shared, disk, state] = [join(dir, 'shared'), join(dir, 'disk'), user.env.ENVHOP_HOME];
  user.env.TMPDIR = join(user.home, 'tmp');
  for (const folder of [shared, disk, state, user.env.TMPDIR]) mkdirSync(folder);
  for (const folder of [dir, shared]) chmodSync(folder, 0o777);
  await onHost(`mount -t tmpfs -o size=${DISK_MEGABYTES}m tmpfs ${disk}`);
  await sh(`mount -t tmpfs -o size=${STATE_MEGABYTES}m tmpfs ${state}`);
  // A login that is slow because the machine is busy is not one of the faults.
  writeFileSync(join(state, 'config.toml'), 'connect_timeout = 100\n');
  // The host's usual cache under a name of this bed's, by which its processes on the host are known.
  symlinkSync('/home/dev', join(dir, 'home'));
  const mark = `XDG_CACHE_HOME=${dir}/home/.cache`;
  const wire = await startWire('h1', { roundTripMs: 10, options: [...QUICK_SSH, `SetEnv ${mark}`] });
  const diskFromHere = join(`/proc/${HOST_PID}/root`, disk);
  const places = [];

  /** With `cache`, that folder takes what envhop installs, and its disk is never filled. */
  async function addContainer({ cache } = {}) {
    const name = unique('box');
    const mounts = [`${disk}/${name}/work:/work`, `${disk}/${name}/tmp:/tmp`, `${shared}:${shared}`];
    mounts.push(`${cache ?? `${disk}/${name}/cache`}:/root/.cache`);
    await sh(dockerRun(name, `--read-only --workdir /work ${mounts.map((mount) => `-v ${mount}`).join(' ')}`));
    const folders = ['work', 'tmp', 'cache'].map((folder) => [folder, join(diskFromHere, name, folder)]);
    places.push({ name, id: `${wire.id}>docker:${name}`, ...Object.fromEntries(folders) });
    return places.at(-1);
  }

  const rows = (where, processes) => processes.map(({ command }) => `${where}: ${command}`.slice(0, LONGEST_COMMAND));
  const outsideContainers = () => [...rows('here', processesOf(user)), ...rows('host', processesWith(mark))];

  async function inContainers() {
    const tables = await Promise.all(places.map(({ name }) => sh(`docker exec ${name} ps -o stat,args`)));
    return tables.flatMap((table, index) => {
      const strangers = table.split('\n').filter((row, line) => line > 1 && !/^Z|ps -o/.test(row));
      return strangers.map((row) => `${places[index].name}: ${row}`.slice(0, LONGEST_COMMAND));
    });
  }

  const bed = {
    user,
    wire,
    places,
    addContainer,
    /** It has the same path on this machine, the host and the containers. */
    shared,
    disks: [diskFromHere, state],
    /** Gives the end of what the latest envhop wrote to stderr. */
    stderr: () => '',
    describe: () => ({ 'Its stderr': bed.stderr().slice(-1500), Processes: outsideContainers().join('\n') }),
    /** Waits until no process of envhop's is left anywhere, and otherwise names them. */
    findLeftProcesses: (isOurOwn = () => false) =>
      lasting(async () => {
        const outside = outsideContainers();
        const left = outside.length > 0 ? outside : (await inContainers()).filter((row) => !isOurOwn(row));
        return left.length > 0 && `processes are left:\n${left.join('\n')}`;
      }),
    async close() {
      for (const { pid } of processesOf(user)) kill(pid);
      wire.close();
      if (places.length > 0) await sh(`docker rm --force ${places.map(({ name }) => name).join(' ')}`);
      await Promise.all([sh(`umount --lazy ${state}`), onHost(`umount --lazy ${disk}`)]);
    },
  };
  return bed;
}
