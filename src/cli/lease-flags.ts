// The flags that say what to create, for every command that creates a lease.
import { InvalidArgumentError } from 'commander';
import { readTemplate } from '../config/templates.ts';
import { engineNames } from '../leases/engines.ts';
import type { LeaseRequest } from '../leases/plan.ts';
import { type Command, notEmpty } from './command.ts';

export interface LeaseFlags extends Omit<LeaseRequest, 'mounts' | 'flags'> {
  readonly mount?: readonly string[];
  readonly flag?: readonly string[];
}

const check = (table: object) => readTemplate(table, (_, fault) => new InvalidArgumentError(`It ${fault}.`));

const one = (key: string) => (value: string) => String(Object.values(check({ [key]: value }))[0]);

const many =
  (key: 'mounts' | 'flags') =>
  (value: string, earlier: readonly string[] = []) =>
    check({ [key]: [...earlier, value] })[key];

export function addLeaseFlags(command: Command): Command {
  return command
    .option('--image <image>', 'Create a container from this image', one('image'))
    .option('--template <name>', 'Create what [templates.NAME] of config.toml describes', notEmpty)
    .option(
      '--engine <name>',
      `${engineNames().join(', ')}. By default, a container engine that is there`,
      one('engine'),
    )
    .option('--gpus <which>', 'all, a count, or device=0,1', one('gpus'))
    .option('--cpus <count>', 'How many CPUs', one('cpus'))
    .option('--memory <size>', 'How much memory, such as 16g', one('memory'))
    .option('--mount <source:target>', "Mount a folder of the host's; add :ro to only read; repeatable", many('mounts'))
    .option('--network <name>', "The container's network, such as none", one('network'))
    .option('--namespace <name>', 'Create a pod in this Kubernetes namespace', one('namespace'))
    .option('--partition <name>', 'Create an allocation in this Slurm partition', one('partition'))
    .option('--flag <flag>', "Pass a flag to the engine's client; repeatable", many('flags'))
    .takesFlagAsValue('--flag')
    .option('--ttl <time>', 'End it after this long, whatever runs there (default: 8h)', one('ttl'))
    .option('--idle <time>', 'End it when nothing has used it for this long (default: 1h)', one('idle'));
}

/** Picks these flags from a command's options. Returns nothing if none was given. */
export function leaseRequestOf(options: LeaseFlags): LeaseRequest | undefined {
  const { image, template, engine, gpus, cpus, memory, network, namespace, partition, ttl, idle } = options;
  const request = {
    ...{ image, template, engine, gpus, cpus, memory, network, namespace, partition, ttl, idle },
    ...{ mounts: options.mount, flags: options.flag },
  };
  return Object.values(request).some((value) => value !== undefined) ? request : undefined;
}
