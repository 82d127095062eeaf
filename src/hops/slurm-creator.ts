// A lease under Slurm is a batch job. Its name is the lease's, and its comment holds the label.
import { quote } from '../base/quote.ts';
import { lastLine, plainLine } from '../base/text.ts';
import {
  type Created,
  type CreateRequest,
  type Creator,
  type EngineError,
  LABEL,
  type Near,
  STOPPED_BY,
  type Wanted,
} from './creation.ts';
import { engineFailure, type Trouble, troubleIn } from './engine-trouble.ts';
import { landingIn, rowsOf } from './hop.ts';
import BATCH from './scripts/slurm-batch.sh';
import { isQueued, isSuspended, SLURM_UNUSABLE, slurmClient, squeue } from './slurm-client.ts';

const SEE_PARTITIONS = 'See what there is with `sinfo -o "%P %l %c %m %G"`.';
const SEE_LIMITS = 'Ask for less or for a shorter ttl, or see your limits with `sacctmgr show qos`.';

/** Each matches sbatch's refusal, and the reason for which a job that was taken would be queued for ever. */
const refusals = (text: string): Trouble[] => [
  [/invalid partition|No partition specified/i, 'not-found', 'there is no such partition', SEE_PARTITIONS],
  // A job that is too long has now one of the last two reasons, and now the other.
  [
    /Requested time limit is invalid|PartitionTimeLimit|PartitionConfig/,
    'over-limit',
    'the partition does not allow a job that long, or that large',
    `Set a shorter ttl, such as --ttl 1h, or ask for less. ${SEE_PARTITIONS}`,
  ],
  [
    /violates accounting\/QOS policy|(QOS|Assoc)(Max\w+Per(Job|Node)|Min[A-Z])/,
    'over-limit',
    `it is outside your quota (${/\b(QOS|Assoc)[A-Z]\w{1,60}/.exec(text)?.[0] ?? 'accounting policy'})`,
    SEE_LIMITS,
  ],
  [/(QOS|Assoc)Grp(?!\w*RunM)\w*(Minutes|Wall)/, 'over-limit', 'your quota of time is used up', 'See `sshare -U`.'],
  [
    /Invalid ?(account|qos)|AccountNotAllowed|QOSNotAllowed|not permitted to use this partition/i,
    'no-permission',
    'your account may not run jobs there',
    "Name the right one among the lease's flags, as in --account=lab or --qos=normal.",
  ],
  [/Invalid generic resource/, 'unsupported', 'the cluster has no such GPUs', SEE_PARTITIONS],
  [
    /node configuration is not available|can not be satisfied|More processors requested|BadConstraints/,
    'unsupported',
    'no node of the partition has what it asks for',
    SEE_PARTITIONS,
  ],
  // The job may have been taken all the same.
  [/Socket timed out/, 'timed-out', "Slurm's controller did not answer in time", 'Try again.'],
];

const failure = (stderr: string): EngineError => engineFailure(stderr, refusals(stderr), SLURM_UNUSABLE);

export const slurmCreator: Creator = {
  kind: 'slurm',
  noun: 'allocation',
  client: 'sbatch',
  isContainer: false,
  hasUniqueNames: false,
  sharesFiles: true,
  takes: ['gpus', 'cpus', 'memory', 'partition', 'flags'],
  refuse({ gpus, flags = [] }) {
    if (gpus === 'all' || gpus?.startsWith('device=')) return 'slurm takes a count of GPUs, such as 1 or a100:2';
    // A lease is one job, on the cluster that its hop reaches.
    const unfit = flags.find((flag) => /^(-[MaW]|--(clusters?|array|wrap|wait|test-only)(=|$))/.test(flag));
    return unfit && `slurm takes no flag ${plainLine(unfit, 80)}`;
  },
  async create(near, request) {
    // bash, since only job control starts a process in the background that does not ignore SIGINT.
    const input = `#!/usr/bin/env bash\nset -- ${quote(request.name, ...request.command)}\n${BATCH.text}\n`;
    const sbatch = landingIn('', slurmClient('sbatch', ...sbatchArguments(request)));
    const { status, stdout, stderr } = await near.run(sbatch, { input });
    const id = /^[1-9]\d{0,9}\b/.exec(lastLine(stdout))?.[0];
    if (status !== 0 || !id) throw failure(stderr);
    return { hopName: id, id, state: 'pending', detail: queueDetail(id, 'PENDING', 'None', '') };
  },
  async find(near, wanted) {
    const job = await jobOf(near, wanted);
    // Until its number is known, it has to be found to be removed.
    const refusal = job?.state === 'pending' && wanted.id && troubleIn(job.reason, refusals(job.reason));
    if (refusal) throw refusal;
    return job;
  },
  async remove(near, known) {
    const job = await jobOf(near, known);
    if (!job || job.state === 'stopped') return;
    const { status, stderr } = await near.run(slurmClient('scancel', `--name=${known.name}`, known.id));
    if (status !== 0 && !/already completing or completed|Invalid job id/.test(stderr)) throw failure(stderr);
  },
};

function sbatchArguments({ name, label, spec, limits }: CreateRequest): string[] {
  const { gpus, cpus, memory, partition, flags = [] } = spec;
  return [
    ...['--output=/dev/null', ...(partition ? [`--partition=${partition}`] : [])],
    // Unlike --gpus, this works with each of Slurm's select plugins.
    ...(gpus ? [`--gres=gpu:${gpus}`] : []),
    ...(cpus ? [`--cpus-per-task=${Math.ceil(Number(cpus))}`] : []),
    ...(memory ? [`--mem=${memory.toUpperCase()}`] : []),
    ...flags,
    // These follow the user's flags, which must not undo a limit or the label.
    ...(limits ? [`--time=${Math.ceil(limits.ttlSeconds / 60)}`] : []),
    ...['--no-requeue', '--parsable', `--job-name=${name}`, `--comment=${LABEL}=${label}`],
  ];
}

async function jobOf(near: Near, { name, label, id }: Wanted): Promise<(Created & { reason: string }) | undefined> {
  const fields = 'JobID State Reason StartTime exit_code Comment';
  const { status, stdout, stderr } = await near.run(squeue(fields, '--me', `--name=${name}`));
  if (status !== 0) throw failure(stderr);
  const isWanted = ([number = '', ...rest]: string[]) =>
    (id ? number === id : /^\d{1,10}$/.test(number)) && rest.some((field) => field.includes(`${LABEL}=${label}`));
  const [number, state = '', reason = '', start = '', exit = ''] = rowsOf(stdout).find(isWanted) ?? [];
  if (!number) return undefined;
  const job = { hopName: number, id: number, reason };
  if (isQueued(state)) return { ...job, state: 'pending', detail: queueDetail(number, state, reason, start) };
  if (state === 'RUNNING' || isSuspended(state)) return { ...job, state: 'running' };
  // squeue prints a wait status, or in newer versions CODE:SIGNAL.
  const code = exit.includes(':') ? Number.parseInt(exit, 10) : Number(exit) >> 8;
  return {
    ...job,
    state: 'stopped',
    detail: plainLine(state, 40),
    exitCode: state === 'TIMEOUT' ? STOPPED_BY.ttl : code,
  };
}

function queueDetail(number: string, state: string, reason: string, start: string): string {
  if (state === 'CONFIGURING') return `the node of job ${number} is starting`;
  const queued = `job ${number} is queued${reason === 'None' ? '' : ` (${plainLine(reason, 120)})`}`;
  const date = new Date(Number(start) * 1000);
  if (!(date.getTime() > Date.now())) return queued;
  const day = date.toDateString() === new Date().toDateString() ? '' : ` on ${date.toDateString()}`;
  return `${queued}, and Slurm expects to start it by ${date.toTimeString().slice(0, 5)}${day}`;
}
