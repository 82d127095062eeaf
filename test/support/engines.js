// Compose, the Dev Containers CLI and Podman, for a person and for the account `admin` on the hosts.
import { execSync } from 'node:child_process';
import { copyFileSync, cpSync, existsSync, linkSync, mkdirSync, realpathSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { lab } from '../../lab/lab.js';
import { condaFolder } from '../../lab/prepare.js';
import { ROOT, writeScript } from '../../lab/programs.js';
import { onHost } from './hosts.js';

/** Holds copies, since the checkout may lie where the hosts' accounts cannot read. */
const TOOLS = join(lab.dir, 'tools');

export async function installEngines() {
  mkdirSync(join(TOOLS, 'bin'), { recursive: true });
  mkdirSync(join(TOOLS, 'docker/cli-plugins'), { recursive: true });
  copy(process.execPath, 'node');
  cpSync(join(ROOT, 'node_modules/@devcontainers/cli'), join(TOOLS, 'devcontainers'), { recursive: true });
  writeScript(join(TOOLS, 'bin/devcontainer'), `exec ${TOOLS}/node ${TOOLS}/devcontainers/devcontainer.js "$@"`);
  symlinkSync(join(TOOLS, 'bin/devcontainer'), join(lab.dir, 'bin/devcontainer'));
  const compose = join(condaFolder('compose'), 'bin/docker-compose');
  if (existsSync(compose)) copy(compose, 'docker/cli-plugins/docker-compose');
  // Only the profile puts ~/bin on PATH.
  await onHost('admin@h2', `ln -s ${TOOLS}/bin bin && mkdir .docker && ln -s ${TOOLS}/docker/cli-plugins .docker/`);
}

/** A link is quicker, but cannot cross file systems. */
function copy(program, name) {
  try {
    linkSync(realpathSync(program), join(TOOLS, name));
  } catch {
    copyFileSync(program, join(TOOLS, name));
  }
}

export function withCompose(person) {
  mkdirSync(join(person.home, '.docker'));
  symlinkSync(join(TOOLS, 'docker/cli-plugins'), join(person.home, '.docker/cli-plugins'));
  return person;
}

export const COMPOSE = existsSync(condaFolder('compose')) ? 'docker compose' : 'docker-compose';

export const composeFile = (...services) =>
  JSON.stringify({
    services: Object.fromEntries(
      services.map((name) => [
        name,
        {
          image: 'busybox',
          network_mode: 'none',
          command: 'sleep 3600',
          stop_signal: 'KILL',
          environment: { LAB_HOST: name },
        },
      ]),
    ),
  });

/** Starts a container with the Podman that `run` reaches. */
export async function startPodman(run, name) {
  await run(`podman image exists busybox || tar -C ${lab.dir}/busybox -c . | podman import -q - busybox`);
  const place = `$([ "$(id -u)" != 0 ] || echo --cgroup-parent=/${basename(lab.dir)}-podman)`;
  await run(`podman run -d --network none --pull=never ${place} -e LAB_HOST=${name} --name ${name} busybox sleep 3600`);
}

export const here = (command) => execSync(command, { env: { PATH: lab.path, HOME: TOOLS }, stdio: 'pipe' });
