import { quote } from '../../base/quote.ts';
import { escapeText } from '../../hops/free-text.ts';
import { apptainer, compose, devcontainer, engine } from './containers.ts';
import { readOptions } from './options.ts';
import { type Inner, type Reader, throughShell } from './wrappers.ts';

/** Programs that run a command on another machine, or in a container. */
export const CLIENTS = new Map<string, Reader>([
  ['ssh', ssh],
  ['docker', (args) => engine('docker', args)],
  ['podman', (args) => engine('podman', args)],
  ['docker-compose', compose],
  ['devcontainer', devcontainer],
  ['kubectl', kubectl],
  ['srun', srun],
  ['apptainer', apptainer],
  ['singularity', apptainer],
  ['envhop', envhop],
]);

const SSH_GRAMMAR = { valued: '-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -P -p -Q -R -S -W -w' };

function ssh(args: readonly string[]): Inner[] {
  // ssh reads options on both sides of the destination.
  const before = readOptions(args, SSH_GRAMMAR);
  const [destination, ...rest] = before.operands;
  const after = readOptions(before.beforeDashes === undefined ? rest : ['--', ...rest], SSH_GRAMMAR);
  const settings = [...before.given, ...after.given].map(({ name, value = '' }) => {
    const [, key, setting] = (name === '-o' && /^(\w+)[=\s]+(.*)$/s.exec(value)) || [];
    return { name: key?.toLowerCase() ?? name, value: setting ?? value };
  });
  // Of repeated settings, ssh takes the first.
  const first = (...names: string[]) => settings.find(({ name }) => names.includes(name));
  if (destination === undefined || first('-N', '-G', '-V', '-O', '-Q', '-W', '-s')) return [];

  const url = /^ssh:\/\/(?:(.*)@)?\[?(.*?)\]?(?::(\d+))?\/?$/.exec(destination);
  const [, login, host = '', urlPort] = url ?? /^(?:(.*)@)?(.*)$/s.exec(destination) ?? [];
  const user = first('-l', 'user')?.value ?? login;
  const port = first('-p', 'port')?.value ?? urlPort;
  const address = `${user ? `${user}@` : ''}${host.includes(':') ? `[${host}]` : host}${port ? `:${port}` : ''}`;
  // A git host has no shell, and under -F or HostName the name means another machine than it would to envhop.
  const hop = user === 'git' || first('-F', 'hostname') ? undefined : `ssh:${address}`;
  const needs = first('-J', 'proxyjump', 'proxycommand') ? 'jump host' : first('-i', 'identityfile') && 'key';
  const configured = first('remotecommand')?.value;
  return [{ route: [{ hop, needs }], argv: throughShell(configured ? [configured] : after.operands) }];
}

function kubectl(args: readonly string[]): Inner[] {
  const elsewhere = ['--kubeconfig', '--cluster', '--server', '-s'];
  const valued = `-n -c -f --namespace --container --filename --user --as --token --request-timeout
    --pod-running-timeout --image --context ${elsewhere.join(' ')}`;
  const { operands, has, last } = readOptions(args, { valued, anywhere: true });
  const [verb, name = '', ...argv] = operands;
  if (verb !== 'exec') return verb === 'run' || verb === 'debug' ? [{ route: [{}], argv }] : [];
  const pod = name.replace(/^(pods?|po)\//, '');
  const [namespace, container] = [last('-n', '--namespace'), last('-c', '--container')];
  const context = last('--context');
  // An id cannot name a container without its namespace, nor a deployment in place of a pod.
  const exact = !has(...elsewhere, '--user', '--as') && !pod.includes('/') && (namespace || !container);
  const path = [namespace, pod, container].filter(Boolean).join('/');
  const hop = exact ? `k8s:${path}${context ? `@${escapeText(context)}` : ''}` : undefined;
  return [{ route: [{ hop }], argv }];
}

function srun(args: readonly string[]): Inner[] {
  const { operands, last } = readOptions(args, {
    valued: '-A -B -C -D -G -J -L -M -N -S -T -W -b -c -d -e -i -m -n -o -p -q -r -t -w -x',
    flags: `--pty --overlap --exact --exclusive --unbuffered --quiet --label --verbose --oversubscribe --overcommit
      --preserve-env --kill-on-bad-exit --no-kill --immediate --contiguous --multi-prog --x11 --hold --test-only`,
    mostlyValued: true,
  });
  const job = last('--jobid');
  return [{ route: [{ hop: job && `slurm:${job}` }], argv: operands }];
}

/** It names no hop, since whoever types this knows of envhop already. */
function envhop([verb, ...args]: readonly string[]): Inner[] {
  if (verb === 'run') return envhopRun(args);
  const startsJob = verb === 'jobs' && args[0] === 'run';
  if (verb !== 'exec' && verb !== 'shell' && !startsJob) return [];
  const options = readOptions(args, { valued: '--cwd --each --parallel', anywhere: true });
  const command = options.beforeDashes === undefined ? [] : options.operands.slice(options.beforeDashes);
  return [{ route: [{}], argv: command.length > 0 ? command : ['sh'], cwd: options.last('--cwd') }];
}

/** The command is all that follows the first `--`. A shell runs it there, so it may be a builtin such as `eval`. */
function envhopRun(args: readonly string[]): Inner[] {
  const command = args.includes('--') ? args.slice(args.indexOf('--') + 1) : [];
  return command.length > 0 ? [{ route: [{}], argv: ['sh', '-c', quote(...command)] }] : [];
}
