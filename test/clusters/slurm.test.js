import { beforeAll, expect, test } from 'vitest';
import { awaitJob, onLoginNode, startSlurm, submitJob } from '../../lab/clusters.js';
import { checkHop, listed, refusal } from '../support/hop-checks.js';
import { WHERE } from '../support/hosts.js';
import { newMarker, sleepers } from '../support/jobs.js';
import { newMcp, sessionOf } from '../support/mcp.js';
import { asAgent, clusterPerson, interrupted } from './support.js';

const inJob = (job) => `ssh:h1>slurm:${job}`;
let job;

beforeAll(() => {
  startSlurm();
  // Its own step holds all of its CPUs, and it has room for two tasks.
  job = awaitJob(onLoginNode(`sbatch --parsable -o /dev/null -n 2 --wrap 'srun sleep 9999'`));
});

checkHop(() => ({ person: clusterPerson(), id: inJob(job), name: 'node1' }));

test("srun gets none of the person's variables, and none of them steers it", async () => {
  const env = { MY_SECRET: 'hunter2', SLURM_LABELIO: '1', SLURM_STDOUTMODE: 'none', SRUN_CPUS_PER_TASK: '99' };
  const script = 'env | grep -c hunter2; [ -n "$HOME" ] && printf "no newline"';
  const person = clusterPerson();
  const own = awaitJob((await person.shell(`sbatch --parsable -o /dev/null -D / --wrap 'sleep 9999'`)).stdout.trim());
  const result = await person.envhop(['exec', `slurm:${own}`, '--', 'sh', '-c', script], { env });
  expect(result).toMatchObject({ code: 0, stdout: '0\nno newline', stderr: '' });
});

test("it lands in the job's folder, or at home where the node lacks that", async () => {
  const lands = async (folder) => {
    const id = inJob(awaitJob(submitJob(`--chdir=${onLoginNode(`mkdir -p ${folder}; realpath ${folder}`)}`)));
    const { stdout, stderr } = await clusterPerson().envhop(['exec', id, '--', 'pwd']);
    return stdout + stderr;
  };
  expect([await lands('run'), await lands('/tmp/login-only')]).toEqual(['/home/dev/run\n', '/home/dev\n']);
});

test("running jobs are listed, and an array's task is entered by its name", async () => {
  const task = awaitJob(`${submitJob('--array=1-2')}_1`);
  const person = clusterPerson();
  expect(Object.keys(await listed(person, 'ssh:h1'))).toEqual(expect.arrayContaining([inJob(job), inJob(task)]));
  expect((await person.envhop(['exec', inJob(task), '--', 'sh', '-c', WHERE])).stdout).toBe('at:node1\n');
});

test('many commands use up one step', async () => {
  const own = awaitJob(submitJob());
  const mcp = await newMcp({ person: clusterPerson(), flags: ['--target', inJob(own)] });
  for (let count = 0; count < 10; count++) expect(await mcp.output('echo $SLURM_STEP_ID')).toBe('0');
});

test("a job that is queued, over, unknown or another's says so", async () => {
  const person = clusterPerson();
  expect(await refusal(person, inJob(submitJob('--hold')))).toContain('still queued (JobHeldUser)');
  const over = awaitJob(submitJob());
  onLoginNode(`scancel ${over}`);
  expect(await refusal(person, inJob(over))).toContain('the allocation has expired');
  expect(await refusal(person, inJob(999999))).toContain('no such job');
  expect(await refusal(person, `ssh:guest@h1>slurm:${job}`)).toContain("another user's");
});

test("a job that is cancelled under a command leaves no word of srun's as the command's", async () => {
  const own = awaitJob(submitJob());
  const { code, stderr } = await interrupted(inJob(own), () => onLoginNode(`scancel ${own}`));
  expect(code).toBeGreaterThan(128);
  expect(stderr).toMatch(/^(envhop: .*\n)?$/);
});

test('a grant does not follow a job that was requeued', async () => {
  const [person, own] = [clusterPerson(), awaitJob(submitJob('--requeue'))];
  await person.envhop(['allow', inJob(own)]);
  expect((await asAgent(person, inJob(own))).stdout).toBe('ran\n');
  onLoginNode(`scontrol requeue ${own}`);
  awaitJob(own, 'PD');
  onLoginNode(`scontrol update JobId=${own} StartTime=now`);
  awaitJob(own);
  expect((await asAgent(person, inJob(own))).stderr).toMatch(/in run 1; now it is .* in run 2.*needs a grant/);
});

test('a command that Slurm ends with its link is reported as lost for that reason', async () => {
  const own = awaitJob(submitJob());
  const mcp = await newMcp({ person: clusterPerson(), flags: ['--target', inJob(own)] });
  const marker = newMarker();
  const session_id = sessionOf(
    await mcp.ok('exec_command', { cmd: `echo before; sleep ${marker}`, yield_time_ms: 500 }),
  );
  await expect.poll(() => sleepers(marker)).toBe(1);
  // What a cluster that tracks processes by cgroup does when a step loses its client. That is stopped first, since
  // Slurm kills one process after another, and a link that still stood could report the command's end.
  const clients = onLoginNode(`pgrep -f '^[^ ]*srun .* --jobid=${own} '`).replaceAll('\n', ' ');
  onLoginNode(`kill -STOP ${clients}; scancel --signal=KILL ${own}.0`);
  await expect.poll(() => sleepers(marker)).toBe(0);
  onLoginNode(`kill -KILL ${clients}`);
  const { text } = await mcp.call('write_stdin', { session_id, yield_time_ms: 60_000 });
  expect(text).toMatch(/exit 137\n.*Slurm ended this command when the link broke/);
});
