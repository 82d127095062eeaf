import { execFileSync } from 'node:child_process';
import { appendFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { dockerRun, lab, newUser, unique } from '../../lab/lab.js';
import { connectMcp } from '../../lab/mcp.js';
import { startWire } from '../../lab/wire.js';
import { median, program, report, reportRatio } from '../measure.js';
import { checked, controlMaster, megabytesOf, onHost } from '../rig.js';

const FILES = 50_000;
const FILE = 'd0/e0/f0.txt';

export default async function workspace() {
  const bed = await newBed();
  const [large, small] = [newProject(FILES), newProject(FILES / 10)];
  const first = await firstPushes(bed, large, small);
  reportRatio('first push of 50,000 files / rsync', first.large, first.rsync, 1);
  reportRatio('first push of 50,000 files / 5,000', first.large, first.small, 10);
  report('peak memory of that push', `${first.megabytes.toFixed(0)} MB`, '200 MB', first.megabytes < 200);
  await singleChanges(bed, large, small);
  await roundTrips(small);
  await bed.close();
  for (const { project } of [large, small]) rmSync(project, { recursive: true });
}

/** rsync has to run in the container too, so it gets the host's program and libraries. envhop uses BusyBox alone. */
async function newBed() {
  const [name, master] = [unique('bench'), await controlMaster()];
  const libraries = execFileSync('ldd', ['/usr/bin/rsync'], { encoding: 'utf8' }).match(/\/\S+/g);
  const mounts = [...libraries.map((path) => `${path}:${path}`), '/usr/bin/rsync:/opt/rsync'];
  onHost(dockerRun(name, mounts.map((mount) => `-v ${mount}:ro`).join(' ')));
  const way = ['-e', master.argv.slice(0, -1).join(' '), `--rsync-path=docker exec -i ${name} /opt/rsync`];
  return {
    id: `ssh:h1>docker:${name}`,
    inside: (command) => onHost(`docker exec ${name} sh -c '${command}'`),
    rsync: (from, to) => program(['rsync', '-a', '--delete', ...way, from, to], { env: { PATH: lab.path } }),
    close: () => onHost(`docker rm --force ${name}`) && master.close(),
  };
}

/** Files of 2 KB, a hundred to a folder, with no `.git`. */
function newProject(count) {
  const user = newUser();
  for (let file = 0; file < count; file++) {
    const folder = join(user.project, `d${Math.floor(file / 2000)}/e${Math.floor(file / 100) % 20}`);
    if (file % 100 === 0) mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `f${file % 100}.txt`), `line of file ${file}\n`.repeat(100));
  }
  mkdirSync(user.env.ENVHOP_HOME, { mode: 0o700 });
  writeFileSync(join(user.env.ENVHOP_HOME, 'config.toml'), 'keep_connection = "10m"\n');
  return user;
}

const envhop = ({ env, project }, ...args) => program(['envhop', ...args], { env, cwd: project });

/** As `interleave`, but each job has a step before it that is not timed. */
async function timed(rounds, ...jobs) {
  const times = jobs.map(() => []);
  for (let round = -1; round < rounds; round++) {
    for (const [index, [prepare, job]] of jobs.entries()) {
      await prepare();
      const start = performance.now();
      await job();
      if (round >= 0) times[index].push(performance.now() - start);
    }
  }
  return times.map(median);
}

async function firstPushes(bed, large, small) {
  const peak = join(large.home, 'peak');
  const onExit = `process.on('exit', () => require('fs').writeFileSync('${peak}', '' + process.resourceUsage().maxRSS));`;
  writeFileSync(`${peak}.cjs`, onExit);
  const measured = { ...large, env: { ...large.env, NODE_OPTIONS: `--require ${peak}.cjs` } };
  // Each goes into a new folder, since a disk is slow to make files right after it has removed many.
  let count = 0;
  const fresh = (user) => [
    () => rmSync(join(user.env.ENVHOP_HOME, 'workspaces'), { recursive: true, force: true }),
    () => envhop(user, 'push', `${bed.id}:/first${count++}`)(),
  ];
  const plain = [() => {}, () => bed.rsync(`${large.project}/`, `h1:/first${count++}`)()];
  const [rsync, largeMs, smallMs] = await timed(3, plain, fresh(measured), fresh(small));
  return { rsync, large: largeMs, small: smallMs, megabytes: Number(readFileSync(peak, 'utf8')) / 1000 };
}

async function bring(user, target) {
  const mcp = await connectMcp(['envhop', 'mcp', '--allow', target], user);
  await mcp.ok('env_switch', { target, bring: true });
  const folder = /^\/.*/m.exec((await mcp.run('pwd')).split('exit 0')[1])[0];
  return { mcp, folder, sync: (expected) => checked(() => mcp.ok('env_sync', {}), expected) };
}

async function singleChanges(bed, large, small) {
  const [big, little] = [await bring(large, bed.id), await bring(small, bed.id)];
  await bed.rsync(`${large.project}/`, 'h1:/mirror')();
  const home = join(large.home, 'mirror');
  await bed.rsync('h1:/mirror/', home)();
  await sleep(75_000);
  const editHere =
    ({ project }) =>
    () =>
      appendFileSync(join(project, FILE), 'more\n');
  const editThere = (folder) => () => bed.inside(`echo more >>${folder}/${FILE}`);
  const rsyncOut = [editHere(large), bed.rsync(`${large.project}/`, 'h1:/mirror')];
  const [plainOut, out, smallOut] = await timed(
    9,
    rsyncOut,
    [editHere(large), big.sync('Sent 1 file')],
    [editHere(small), little.sync('Sent 1 file')],
  );
  const [plainBack, back] = await timed(
    9,
    [editThere('/mirror'), bed.rsync('h1:/mirror/', home)],
    [editThere(big.folder), big.sync('1 file came home')],
  );
  reportRatio('`env_sync` of one change here / rsync', out, plainOut, 0.5);
  reportRatio('`env_sync` of one change there / rsync', back, plainBack, 0.5);
  reportRatio('`env_sync` among 50,000 files / 5,000', out, smallOut, 10);
  const megabytes = megabytesOf(big.mcp.pid, 'VmHWM');
  report('peak memory of that server', `${megabytes.toFixed(0)} MB`, '200 MB', megabytes < 200);
  await Promise.all([big.mcp.close(), little.mcp.close()]);
  const [plain, ours] = await timed(9, rsyncOut, [editHere(large), envhop(large, 'push', bed.id)]);
  reportRatio('`envhop push` of one change / rsync', ours, plain, 1);
  for (const user of [large, small]) await envhop(user, 'disconnect')();
  rmSync(home, { recursive: true });
}

/** Counted from what a long delay adds to a sync with a change on each side. */
async function roundTrips(user) {
  const delayMs = 400;
  const times = [];
  for (const roundTripMs of [0, delayMs]) {
    const wire = await startWire('h1', { roundTripMs });
    const { mcp, folder, sync } = await bring(user, wire.id);
    const edit = () => {
      appendFileSync(join(user.project, FILE), 'more\n');
      onHost(`echo more >>${folder}/d0/e0/f1.txt`);
    };
    times.push(...(await timed(3, [edit, sync('1 file came home')])));
    await mcp.close();
    await envhop(user, 'disconnect')();
    wire.close();
  }
  const trips = (times[1] - times[0]) / delayMs;
  report('round trips of a sync both ways', trips.toFixed(1), '3', Math.round(trips) <= 3);
}
