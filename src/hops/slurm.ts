import { EnvhopError } from '../base/error.ts';
import { quote } from '../base/quote.ts';
import { scriptArgv } from '../base/script.ts';
import { plainLine } from '../base/text.ts';
import {
  type Explanation,
  firstMatch,
  type Hop,
  type HopKind,
  type Known,
  landingIn,
  type Meaning,
  NO_SHELL,
  rowsOf,
} from './hop.ts';
import { isLeaseName, withHeartbeat } from './lease.ts';
import RELAY from './scripts/slurm-relay.sh';
import { isQueued, isSuspended, SLURM_UNUSABLE, slurmClient, squeue } from './slurm-client.ts';
import { slurmCreator } from './slurm-creator.ts';

// Without --overlap it waits for the job's own step to end. --relative keeps every stream on the job's first node.
const SRUN = 'srun --overlap --nodes=1 --ntasks=1 --relative=0 --mpi=none --quiet --job-name=envhop --chdir=/'.split(
  ' ',
);

const FIELDS = 'JobID JobArrayID State Reason SubmitTime RestartCnt Cluster Name WorkDir';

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
  creator: slurmCreator,
};

const ANOTHER = 'See yours with `squeue --me`, or get one with salloc or sbatch.';

const ended = (cause: string): Explanation => ({ cause, advice: ANOTHER, leavesHome: true });

const TROUBLE: Known = [
  [/Access\/permission denied/, "the allocation is another user's", ANOTHER],
  [/Step limit reached/i, 'the job has used up its steps', ANOTHER],
  [
    /squeue.?: (No such file|not found)/,
    'Slurm is not installed where this hop starts',
    'Go through a login node: ssh:login>slurm:JOBID.',
  ],
  ...SLURM_UNUSABLE,
  [/the batch script does not answer/, "the lease's batch script does not answer", 'End it with `envhop rm`.'],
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
    explain(output) {
      if (/Invalid job id/.test(output)) return ended('there is no such job, or it has expired');
      if (/has expired|already completing or completed/.test(output)) return ended('the allocation has expired');
      return firstMatch(output, TROUBLE);
    },
    lookUp: {
      argv: squeue(FIELDS, `--jobs=${name}`),
      first: true,
      pins: true,
      read: (output) => readJob(name, rowsOf(output)),
    },
  };
}

function readJob(name: string, rows: readonly string[][]): Meaning | Explanation {
  const row = rows.find(([number, arrayName]) => number === name || arrayName === name);
  const [number = '', , state = '', reason = '', submitted, restarts, cluster, jobName = '', ...folder] = row ?? [];
  if (!/^\d+$/.test(number)) return ended('there is no such job, or it has expired');
  if (isQueued(state)) {
    const advice = `Wait until \`squeue -j ${name}\` shows it running.`;
    return { cause: `the allocation is still queued (${plainLine(reason, 80)})`, advice };
  }
  if (isSuspended(state)) return { cause: 'the job is suspended', advice: 'Wait until it runs again.' };
  if (state !== 'RUNNING') return ended(`the allocation has expired (${plainLine(state, 40)})`);
  // Numbers come round again, and a job that is requeued keeps its number.
  const time = new Date(Number(submitted) * 1000).toJSON()?.replace('.000', '') ?? submitted;
  const job = plainLine(`the job submitted to ${cluster} at ${time}, in run ${Number(restarts) + 1}`);
  const hop = slurmHop(name, number, folder.slice(0, -1).join('|'));
  return { identity: job, pin: job, hop: isLeaseName(jobName) ? intoLease(hop, jobName) : hop };
}

/** A lease's batch script runs what a stream asks for, so that jobs outlive the stream's step. A terminal stays in its own. */
function intoLease(hop: Hop, lease: string): Hop {
  const wrap: Hop['wrap'] = (inner, options) =>
    hop.wrap(options.terminal ? inner : scriptArgv(RELAY, lease, quote(...inner)), options);
  return withHeartbeat({ ...hop, endsJobs: undefined, wrap }, lease);
}
