import { escapeText } from '../../hops/free-text.ts';
import type { RouteStep } from './events.ts';
import { type Grammar, readOptions } from './options.ts';
import type { Inner } from './wrappers.ts';

const OTHER_ENGINE = ['-H', '--host', '-c', '--context', '--connection', '--url', '--config'];

/** Covers `exec` and `run` of Docker, Podman and Compose, which have few options that take no value. */
const ENTERING: Grammar = {
  valued: '-a -c -e -h -l -m -p -u -v -w',
  flags: `--detach --interactive --tty --no-tty --no-TTY --privileged --rm --init --read-only --publish-all --quiet --help
    --sig-proxy --no-healthcheck --oom-kill-disable --disable-content-trust --use-api-socket --replace --rmi --latest
    --env-host --no-hosts --no-deps --build --service-ports --remove-orphans --use-aliases --quiet-pull --dry-run`,
  mostlyValued: true,
};

export function engine(kind: 'docker' | 'podman', args: readonly string[]): Inner[] {
  const valued = `${OTHER_ENGINE.join(' ')} -l --log-level --tlscacert --tlscert --tlskey --root --runroot`;
  const global = readOptions(args, { valued });
  const [verb, ...rest] = global.operands.slice(global.operands[0] === 'container' ? 1 : 0);
  const inners = verb === 'compose' ? compose(rest) : enter(kind, verb, rest);
  const nameless = global.has(...OTHER_ENGINE) || (verb === 'compose' && kind !== 'docker');
  return nameless ? inners.map((inner) => ({ ...inner, route: [{}] })) : inners;
}

export function compose(args: readonly string[]): Inner[] {
  const otherProject = ['-f', '--file', '--project-directory'];
  const valued = `${otherProject.join(' ')} -p --project-name --profile --env-file --ansi --progress --parallel`;
  const { operands, has, last } = readOptions(args, { valued });
  const [verb, ...rest] = operands;
  const project = last('-p', '--project-name');
  const replica = readOptions(rest, ENTERING).last('--index');
  const nameless = verb === 'run' || (has(...otherProject) && !project);
  const spell = (hop = '') => hop.replace(':', project ? `:${project}/` : ':') + (replica ? `:${replica}` : '');
  return enter('compose', verb, rest).map((inner) => ({
    ...inner,
    route: [nameless ? {} : { hop: spell(inner.route?.[0]?.hop) }],
  }));
}

export function devcontainer([verb, ...args]: readonly string[]): Inner[] {
  if (verb !== 'exec') return [];
  const flags = '--mount-workspace-git-root --skip-feature-auto-mapping --help';
  const { operands, has, last } = readOptions(args, { flags, mostlyValued: true });
  const hop = `devcontainer:${escapeText(last('--workspace-folder') ?? '.')}`;
  return [{ argv: operands, route: [has('--container-id', '--id-label', '--docker-path') ? {} : { hop }] }];
}

const APPTAINER: Grammar = {
  valued: '-B -H -S -W -o',
  flags: `--allow-setuid --cleanenv --compat --contain --containall --disable-cache --docker-login --fakeroot --help --ipc
    --keep-privs --net --no-eval --no-home --no-https --no-init --no-pid --no-privs --no-umask --nv --nvccli --pid --rocm
    --oom-kill-disable --passphrase --sharens --unsquash --userns --uts --writable --writable-tmpfs`,
  mostlyValued: true,
};

export function apptainer(args: readonly string[]): Inner[] {
  const [verb = '', ...rest] = readOptions(args, { valued: '-c --config' }).operands;
  if (!['exec', 'run', 'shell'].includes(verb)) return [];
  const { operands, last, all } = readOptions(rest, APPTAINER);
  const [image = '', ...argv] = operands;
  const hop = image.startsWith('instance://') ? image.replace('instance://', 'apptainer:') : undefined;
  const place = { cwd: last('--pwd', '--cwd'), variables: all('--env') };
  return [{ ...place, argv: argv.length > 0 ? argv : ['sh'], route: [{ hop }] }];
}

function enter(kind: string, verb: string | undefined, args: readonly string[]): Inner[] {
  if (verb !== 'exec' && verb !== 'run') return [];
  const { operands, has, last, all } = readOptions(args, ENTERING);
  const [name, ...argv] = operands;
  if (name === undefined || has('--help')) return [];
  const place = { cwd: last('-w', '--workdir'), variables: all('-e', '--env') };
  if (verb === 'exec') return [{ ...place, argv, route: [{ hop: `${kind}:${name}` }] }];

  const given = last('--name');
  const staysUp = given !== undefined && has('-d', '--detach');
  const suggested = given ?? `${name.replace(/^.*\/|[:@][^/]*$/g, '')}-work`;
  const step: RouteStep = { hop: `${kind}:${suggested}`, image: staysUp ? undefined : name };
  const command = [...all('--entrypoint').filter(Boolean), ...argv];
  return [{ ...place, argv: command.length > 0 ? command : ['sh'], route: [step] }];
}
