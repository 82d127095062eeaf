import { EnvhopError } from '../base/error.ts';
import { scriptArgv } from '../base/script.ts';
import { plainLine } from '../base/text.ts';
import {
  type Explanation,
  firstMatch,
  type Hop,
  type HopKind,
  type Known,
  landingIn,
  MAY_PASS,
  type Meaning,
  NO_SHELL,
  rowsOf,
} from './hop.ts';
import CLIENT from './scripts/slurm-client.sh';

const slurmClient = (...argv: string[]): string[] => scriptArgv(CLIENT, ...argv);

// Without --overlap it waits for the job's own step to end. --relative keeps every stream on the job's first node.
const SRUN = 'srun --overlap --nodes=1 --ntasks=1 --relative=0 --mpi=none --quiet --job-name=envhop --chdir=/'.split(
  ' ',
);

const FIELDS = 'JobID JobArrayID State Reason SubmitTime RestartCnt Cluster WorkDir'.replace(/\w+/g, '$&:|').split(' ');

export const slurm: HopKind = {
  kind: 'slurm',
  parse(name) {
    if (!/^[1-9]\d{0,9}(_(0|[1-9]\d{0,9}))?$/.test(name)) {
      throw new EnvhopError(
        'invalid-input',
        "a slurm hop is slurm:JOBID, with a job's number, or one such as 4711_3 from an array",
      );
    }
    return slurmHop(name, name, '');
  },
  example: '4711',
  listing: {
    needs: 'squeue',
    argv: slurmClient('squeue', '--me', '--noheader', '--states=RUNNING', '--format=%i|%j|on %N,|%L left'),
  },
};

const ANOTHER = 'See yours with `squeue --me`, or get one with salloc or sbatch.';

const TROUBLE: Known = [
  [/Invalid job id/, 'there is no such job, or it has expired', ANOTHER],
  [/has expired|already completing or completed/, 'the allocation has expired', ANOTHER],
  [/Access\/permission denied/, "the allocation is another user's", ANOTHER],
  [/Step limit reached/i, 'the job has used up its steps', ANOTHER],
  [
    /squeue.?: (No such file|not found)/,
    'Slurm is not installed where this hop starts',
    'Go through a login node: ssh:login>slurm:JOBID.',
  ],
  [
    /Unable to contact slurm controller/,
    "Slurm's controller does not answer",
    'Check it with `scontrol ping`.',
    MAY_PASS,
  ],
  [
    /Could not establish a configuration source/,
    'Slurm is not set up where this hop starts',
    'Go through a login node, or set SLURM_CONF.',
  ],
  [/execve\(\): sh: No such file/, ...NO_SHELL],
];

/** srun takes only the plain `number`, which an array's task has beside its name. */
function slurmHop(name: string, number: string, folder: string): Hop {
  return {
    id: `slurm:${name}`,
    client: 'srun',
    sameMachine: false,
    entersAccount: true,
    delaysWrites: true,
    endsJobs: 'Slurm',
    disconnectMessage:
      /^(\[[\d:.T-]+\] ?|slurmstepd\S*: )error: \*\*\* STEP .* \*\*\*$|^srun: (Job step aborted|(error: )?.*(Terminated|Killed)|[Ff]orc(e|ing) |got SIGCONT)/,
    // Without --unbuffered, output that has no final newline is held back.
    wrap: (inner, { terminal }) =>
      slurmClient(...SRUN, `--jobid=${number}`, terminal ? '--pty' : '--unbuffered', ...landingIn(folder, inner)),
    explain: (output) => firstMatch(output, TROUBLE),
    lookUp: {
      argv: slurmClient(
        'SLURM_TIME_FORMAT=%s',
        'squeue',
        '--noheader',
        '--array',
        '--states=all',
        `--jobs=${name}`,
        `--Format=${FIELDS}`,
      ),
      first: true,
      pins: true,
      read: (output) => readJob(name, rowsOf(output)),
    },
  };
}

function readJob(name: string, rows: readonly string[][]): Meaning | Explanation {
  const row = rows.find(([number, arrayName]) => number === name || arrayName === name);
  const [number = '', , state = '', reason = '', submitted, restarts, cluster, ...folder] = row ?? [];
  if (!/^\d+$/.test(number)) return { cause: 'there is no such job, or it has expired', advice: ANOTHER };
  if (/^(PENDING|CONFIGURING|REQUEUE)/.test(state)) {
    const advice = `Wait until \`squeue -j ${name}\` shows it running.`;
    return { cause: `the allocation is still queued (${plainLine(reason, 80)})`, advice };
  }
  if (/^(SUSPENDED|STOPPED)$/.test(state))
    return { cause: 'the job is suspended', advice: 'Wait until it runs again.' };
  if (state !== 'RUNNING') return { cause: `the allocation has expired (${plainLine(state, 40)})`, advice: ANOTHER };
  // Numbers come round again, and a job that is requeued keeps its number.
  const time = new Date(Number(submitted) * 1000).toJSON()?.replace('.000', '') ?? submitted;
  const job = plainLine(`the job submitted to ${cluster} at ${time}, in run ${Number(restarts) + 1}`);
  return { identity: job, pin: job, hop: slurmHop(name, number, folder.slice(0, -1).join('|')) };
}
