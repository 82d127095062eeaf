// The lab for an ordinary user: two sshds of theirs on loopback, which share the user's Docker engine if there is one.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { userInfo } from 'node:os';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { must, shellWord, succeeds, which, writeScript } from './programs.js';

/** What sshd sets, or lets the client set. */
const KEPT_VARIABLES = ['XDG_CACHE_HOME', 'SSH_CONNECTION', 'SSH_AUTH_SOCK', 'SSH_TTY', 'TERM', 'USER', 'LOGNAME'];

export async function planLoopback() {
  if (!which('sshd')) throw new Error('The lab needs sshd. Install openssh-server; it need not be running.');
  const hosts = { h1: { address: '127.0.0.1', port: await freePort() } };
  hosts.h2 = { address: '127.0.0.1', port: await freePort() };
  return { kind: 'loopback', user: userInfo().username, hosts, dockerHost: findDocker() };
}

/** Starts the hosts, calls `work`, and removes them with every container that the lab made. */
export async function withLoopback(lab, work) {
  const pulled = lab.dockerHost && !succeeds('docker', ['image', 'inspect', 'busybox']);
  if (pulled) must('docker', ['pull', 'busybox']);
  const servers = Object.entries(lab.hosts).map(([name, { port }]) => startHost(lab, name, port));
  try {
    for (const name of Object.keys(lab.hosts)) await reachable(lab, name);
    return await work();
  } finally {
    for (const server of servers) server.kill();
    if (lab.dockerHost) removeLabelled(lab);
    if (pulled) succeeds('docker', ['image', 'rm', 'busybox']);
  }
}

function removeLabelled({ dir }) {
  for (const [kind, ...options] of [['container', '--all'], ['volume']]) {
    const ids = must('docker', [kind, 'ls', ...options, '--quiet', '--filter', `label=${basename(dir)}`]).match(/\S+/g);
    if (ids) succeeds('docker', [kind, 'rm', '--force', ...ids]);
  }
}

function findDocker() {
  if (!which('docker') || !succeeds('docker', ['version'], { timeout: 15_000 })) return undefined;
  const contextHost = () => must('docker', ['context', 'inspect', '--format', '{{.Endpoints.docker.Host}}']).trim();
  return process.env.DOCKER_HOST || contextHost();
}

function startHost(lab, name, port) {
  const folder = join(lab.dir, name);
  const home = join(folder, 'home');
  mkdirSync(home);
  // The account is the user's own, so each session is moved to a throwaway home before it does anything.
  const variables = { HOME: home, PATH: lab.path, SHELL: '/bin/sh', LAB_HOST: name, DOCKER_HOST: lab.dockerHost ?? '' };
  const assignments = Object.entries(variables).map(([key, value]) => `${key}=${shellWord(value)}`);
  const kept = KEPT_VARIABLES.map((key) => `\${${key}+"${key}=$${key}"}`);
  const session = `cd ${home} && exec env -i ${[...assignments, ...kept].join(' ')} sh -c "$SSH_ORIGINAL_COMMAND"`;
  writeScript(join(folder, 'session'), session);
  const config = [
    `Include ${lab.dir}/sshd_config`,
    `ListenAddress 127.0.0.1:${port}`,
    `HostKey ${folder}/key`,
    `AuthorizedKeysFile ${lab.dir}/id.pub`,
    `ForceCommand ${folder}/session`,
    `SetEnv HOME=${home}`,
    'AcceptEnv XDG_CACHE_HOME',
    'PidFile none',
    'StrictModes no',
    'PermitUserRC no',
    'UsePAM no',
    'PasswordAuthentication no',
    'KbdInteractiveAuthentication no',
  ];
  writeFileSync(join(folder, 'sshd_config'), `${config.join('\n')}\n`);
  return spawn(which('sshd'), ['-D', '-E', `${folder}/log`, '-f', `${folder}/sshd_config`], { stdio: 'ignore' });
}

async function reachable(lab, name) {
  const ssh = join(lab.dir, 'bin/ssh');
  for (let tries = 0; tries < 30; tries++) {
    if (succeeds(ssh, [name, 'true'])) return;
    await sleep(100);
  }
  must(ssh, [name, 'true']);
}

async function freePort() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  server.close();
  return port;
}
