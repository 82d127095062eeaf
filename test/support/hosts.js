import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, beforeEach } from 'vitest';
import { dockerRun, lab, newAlias, unique } from '../../lab/lab.js';
import { which } from '../../lab/programs.js';
import { startWire } from '../../lab/wire.js';
import { CURRENT_TEST } from './context.js';

const TAG = basename(lab.dir).slice(-6).toLowerCase();

/** A container on each host that tests share, so that the runtime is copied once. */
export const BOX = { h1: `box1-${TAG}`, h2: `box2-${TAG}` };
export const IN_BOX = { h1: `ssh:h1>docker:${BOX.h1}`, h2: `ssh:h2>docker:${BOX.h2}` };

/** Prints `at:` and the host or container that runs it. */
export const WHERE = 'echo "at:${LAB_HOST:-local}"';

export { newAlias, unique };

const MISSING = {
  docker: !lab.dockerHost && 'needs a Docker engine',
  root: lab.kind !== 'namespaces' && 'needs the namespace lab, which needs root on Linux',
  linux: process.platform !== 'linux' && 'needs Linux',
  conda: !lab.conda && 'needs conda, whose prefix ENVHOP_TEST_CONDA can name',
  nothing: false,
  tmux: !lab.hasTmux && 'needs tmux',
};

export function has(thing = 'nothing') {
  if (thing in MISSING) return !MISSING[thing];
  return existsSync(thing.startsWith('/') ? thing : (which(thing) ?? ''));
}

/** Skips the test unless the lab has each thing: one of those above, or a program or file such as `fish`. */
export function needs(context, ...things) {
  for (const thing of things) context.skip(!has(thing), MISSING[thing] ?? `needs ${thing}`);
}

/** Skips a whole file that needs the namespace lab, and else sets it up. */
export function inRootLab(setUp) {
  beforeEach((context) => needs(context, 'root'));
  beforeAll(async () => void (MISSING.root || (await setUp())));
}

/** Runs a shell command through plain ssh, so that a check does not rest on envhop. */
export async function onHost(host, command) {
  const { stdout } = await promisify(execFile)('ssh', [host, command], { env: { PATH: lab.path } });
  return stdout.trim();
}

export const inContainer = (host, name, command) => onHost(host, `docker exec ${name} sh -c '${command}'`);

export const CACHE_VOLUME = `cache-${TAG}`;

/** For a container that finds the runtime in place. */
export const SHARED_CACHE = `--mount src=${CACHE_VOLUME},dst=/root/.cache,volume-label=${basename(lab.dir)}`;

export async function newContainer(host, options, { onTestFinished } = CURRENT_TEST) {
  const name = unique('ctr');
  await onHost(host, dockerRun(name, options));
  onTestFinished(() => onHost(host, `docker rm --force ${name} 2>&1 || :`));
  return name;
}

/** A folder that the host has and this machine lacks, where the lab can arrange that. */
export function newFolder(host) {
  const name = unique('work');
  return onHost(host, `mkdir ${name} && cd ${name} && pwd`);
}

/** An alias of h1 with an empty cache folder, and so without the runtime. With `wiring`, it lies behind a wire. */
export async function newBareHost(wiring, context = CURRENT_TEST) {
  const cache = await newFolder('h1');
  context.onTestFinished(() => onHost('h1', `rm -rf ${cache}`));
  const option = `SetEnv XDG_CACHE_HOME=${cache}`;
  const wire = wiring && (await newWire('h1', { ...wiring, options: [option] }, context));
  const alias = wire?.alias ?? newAlias('h1', option);
  return { alias, id: `ssh:${alias}`, root: `${cache}/envhop`, wire };
}

export async function newWire(host, wiring, { onTestFinished } = CURRENT_TEST) {
  const wire = await startWire(host, wiring);
  onTestFinished(wire.close);
  return wire;
}
