import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { lab, newUser, unique } from '../../lab/lab.js';
import { startWire } from '../../lab/wire.js';
import { interleave, program, report, reportRatio } from '../measure.js';
import { controlMaster, env, onHost } from '../rig.js';

const FILES = 1000;
const ROUNDS = 9;
/** It changes a file, and makes one that is ignored. */
const COMMAND = 'echo more >>d0/f0.txt && mkdir -p out && date >out/result';
const LABEL = basename(lab.dir);

export default async function run() {
  const image = newImage();
  await compare('`envhop run --image` / by hand', image, 'h1', 1);
  const wire = await startWire('h1', { roundTripMs: 50 });
  await compare('the same, 50 ms away', image, wire.alias);
  wire.close();
  await lastingCopy();
  onHost(`docker rmi ${image}`);
}

async function compare(work, image, host, goal) {
  const [ours, theirs, master] = [newProject(), newProject(), await controlMaster(host)];
  const flags = ['--image', image, '--network', 'none', `--flag=--label=${LABEL}`];
  const [ms, baseline] = await interleave(
    ROUNDS,
    envhopRun(ours, `ssh:${host}`, ...flags),
    byHand(theirs, master, image),
  );
  for (const user of [ours, theirs]) checkResults(user);
  reportRatio(work, ms, baseline, goal);
  await Promise.all([master.close(), program(['envhop', 'disconnect'], { env: ours.env })()]);
}

async function lastingCopy() {
  const user = newProject();
  const [ms] = await interleave(ROUNDS, envhopRun(user, 'ssh:h1'));
  checkResults(user);
  report('`envhop run` in the lasting copy', `${ms.toFixed(1)} ms`);
  await program(['envhop', 'disconnect'], { env: user.env })();
}

const envhopRun = ({ env, project }, ...flags) =>
  program(['envhop', 'run', ...flags, '--artifact', 'out/*', '--', 'sh', '-c', COMMAND], {
    env,
    cwd: project,
    stdio: 'ignore',
  });

function byHand({ project }, master, image) {
  const onIt = (command) => program([...master.argv, command], { env })();
  return async () => {
    const name = unique('bench');
    const way = ['-e', master.argv.slice(0, -1).join(' '), `--rsync-path=docker exec -i ${name} rsync`];
    const rsync = (from, to) => program(['rsync', '-a', ...way, from, to], { env })();
    const there = `${master.argv.at(-1)}:/work/`;
    await onIt(`docker run --detach --network none --label ${LABEL} --name ${name} ${image} sleep 3600`);
    await rsync(`${project}/`, there);
    await onIt(`docker exec --workdir /work ${name} sh -c '${COMMAND}'`);
    await rsync(there, `${project}/`);
    await onIt(`docker rm --force ${name}`);
  };
}

/** BusyBox, with the host's rsync and its libraries. Both sides use it. */
function newImage() {
  const name = unique('bench');
  const libraries = execFileSync('ldd', ['/usr/bin/rsync'], { encoding: 'utf8' }).match(/\/\S+/g);
  onHost(`docker create --name ${name} busybox true`);
  onHost(`tar -chf - ${libraries.join(' ')} /usr/bin/rsync 2>/dev/null | docker cp - ${name}:/`);
  onHost(`docker commit ${name} ${name} && docker rm ${name}`);
  return name;
}

/** Files of 2 KB, a hundred to a folder. */
function newProject() {
  const user = newUser();
  for (let file = 0; file < FILES; file++) {
    const folder = join(user.project, `d${Math.floor(file / 100)}`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `f${file % 100}.txt`), `line of file ${file}\n`.repeat(100));
  }
  writeFileSync(join(user.project, '.gitignore'), 'out/\n');
  mkdirSync(user.env.ENVHOP_HOME, { mode: 0o700 });
  writeFileSync(join(user.env.ENVHOP_HOME, 'config.toml'), 'keep_connection = "10m"\n');
  return user;
}

/** Every round's change must have come home, and the artifact. */
function checkResults({ project }) {
  const changes = readFileSync(join(project, 'd0/f0.txt'), 'utf8').match(/more/g)?.length;
  if (changes !== ROUNDS + 1) throw new Error(`${changes} of ${ROUNDS + 1} changes came home to ${project}.`);
  rmSync(join(project, 'out/result'));
}
