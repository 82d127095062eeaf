import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, test } from 'vitest';
import { installApptainer, onLoginNode, startSlurm } from '../../lab/clusters.js';
import { onHost, unique } from '../support/hosts.js';
import { newMarker, sleepers } from '../support/jobs.js';
import { clusterTenant } from './support.js';

const NEW = ['new', 'ssh:h1', '--partition=main'];
const SLOWLY = { interval: 1000 };
let image;

beforeAll(() => {
  startSlurm();
  image = installApptainer('h1');
});

const numberOf = (id) => id.split(':').at(-1);
const fieldsOf = (id, format) => onHost('h1', `squeue -h -t all -j ${numberOf(id)} -o '${format}'`);

describe.concurrent('an allocation as a lease', () => {
  test('has what was asked for, carries any bytes, keeps a job past its link, and is pulled from before it goes', async (context) => {
    const { expect } = context;
    const person = clusterTenant(context);
    const id = await person.must([...NEW, '--gpus=a100:1', '--cpus=2', '--memory=64m', '--ttl=90m']);
    expect(await fieldsOf(id, '%b %c %m %l')).toBe('gres:gpu:a100:1 2 64M 1:30:00');

    const input = randomBytes(5 << 20);
    const script = 'cat; echo "$LAB_HOST $PWD $CUDA_VISIBLE_DEVICES" $(grep SigIgn /proc/self/status) >&2; exit 7';
    const { bytes, stderr } = await person.endsWith(7, ['exec', id, '--', 'sh', '-c', script], { input });
    expect(bytes.equals(input)).toBe(true);
    expect(stderr).toMatch(/^node1 \/home\/dev [01] SigIgn: 0+\n$/);

    const marker = newMarker();
    await person.must(['jobs', 'run', id, '--', 'sleep', marker]);
    await person.work(id, 'there');
    await expect.poll(() => onHost('h1', `squeue -h -s -j ${numberOf(id)} -o %j`)).toBe('batch');
    expect(await sleepers(marker)).toBe(1);
    expect(await person.must(['rm', id])).toContain(`Removed ${id}`);
    expect(person.notes()).toBe('here\nthere\n');
    await expect.poll(() => fieldsOf(id, '%T'), SLOWLY).toBe('CANCELLED');
    expect(await sleepers(marker)).toBe(0);
  });

  test("is idle while another one's job runs on its node, and its work comes home through the login node", async (context) => {
    const { expect } = context;
    const person = clusterTenant(context);
    const busy = await person.must([...NEW, '--idle=40s']);
    await person.must(['jobs', 'run', busy, '--', 'sleep', '9999']);
    const idle = await person.must([...NEW, '--idle=40s']);
    await person.work(idle, 'there');
    await expect.poll(() => fieldsOf(idle, '%T'), SLOWLY).toBe('FAILED');
    expect(await person.listed()).toMatchObject([
      { id: busy, state: 'running' },
      { id: idle, state: 'ended', reason: 'it was idle for 40s' },
    ]);
    await person.must(['pull', idle]);
    expect(person.notes()).toBe('here\nthere\n');
    await person.must(['rm', busy]);
  });

  test("ends a detached run at its ttl, and the run's results still come home", async (context) => {
    const { expect } = context;
    const person = clusterTenant(context);
    writeFileSync(join(person.project, '.gitignore'), 'out\n');
    const command = ['sh', '-c', 'echo there >>notes; echo result >out; sleep 9999'];
    await person.must(['run', ...NEW.slice(1), '--ttl=50s', '--detach', '--artifact=out', '--', ...command]);
    const [{ id }] = await person.listed();
    await expect.poll(() => fieldsOf(id, '%T'), SLOWLY).toBe('FAILED');
    expect((await person.endsWith(255, ['run', '--attach'])).stderr).toContain('it reached its ttl of 50s');
    expect([person.notes(), readFileSync(join(person.project, 'out'), 'utf8')]).toEqual(['here\nthere\n', 'result\n']);
  });

  test("shows the queue's reason and estimate, and Ctrl-C leaves nothing", async (context) => {
    const { expect } = context;
    const [person, account] = [clusterTenant(context), unique('waiting')];
    const said = /job \d+ is queued \(BeginTime\), and Slurm expects to start it by \d\d:\d\d/;
    const { code } = await person.interrupt(said, ...NEW.slice(1), '--flag=--begin=now+2hours', `--flag=-A${account}`);
    expect([code, await person.listed()]).toEqual([130, []]);
    expect(await onHost('h1', `squeue -h -t all -A ${account} -o %T`)).toBe('CANCELLED');
  });

  test('a bad partition, too long a ttl and too many GPUs each say so, and leave nothing', async (context) => {
    const { expect } = context;
    const person = clusterTenant(context);
    expect(await person.refusal('ssh:h1', '--partition=none')).toContain('there is no such partition');
    expect(await person.refusal('ssh:h1', '--partition=short')).toContain('does not allow a job that long');
    expect(await person.refusal('ssh:h1', '--partition=main', '--gpus=3')).toContain('no node of the partition has');
    expect([await onHost('h1', 'squeue -h -t all -p short -o %T'), await person.listed()]).toEqual(['CANCELLED', []]);
  });

  test('is made once though the reply is lost, and is not cancelled once it has lost its label', async (context) => {
    const { expect } = context;
    const [person, account] = [clusterTenant(context), unique('lost')];
    const losing = person.losingReply('sbatch', '--parsable');
    const id = await person.must(['new', 'local', '--partition=main', `--flag=-A${account}`, '--flag=-D/'], losing);
    expect(id).toBe(`slurm:${losing.lost().trim()}`);
    await person.shell(`scontrol update JobId=${numberOf(id)} Comment=other`);
    await person.must(['rm', '--no-pull', id]);
    expect(await onHost('h1', `squeue -h -t all -A ${account} -o '%A %T'`)).toBe(`${numberOf(id)} RUNNING`);
  });
});

describe.concurrent('an Apptainer lease in an allocation', () => {
  test("outlives its link, has the job's GPU, and is pulled from on the login node after the job", async (context) => {
    const { expect } = context;
    const person = clusterTenant(context);
    const job = onLoginNode(`sbatch --parsable -o /dev/null --gres=gpu:1 --wrap 'sleep 9999'`);
    await expect.poll(() => fieldsOf(job, '%T'), SLOWLY).toBe('RUNNING');
    const id = await person.must(['new', `ssh:h1>slurm:${job}`, '--image', image, '--gpus=all']);
    expect(await person.must(['exec', id, '--', 'sh', '-c', 'echo $(hostname) $CUDA_VISIBLE_DEVICES'])).toMatch(
      /^node1 [01]$/,
    );
    await person.work(id, 'there');
    onLoginNode(`scancel ${job}`);
    await expect.poll(() => fieldsOf(job, '%T'), SLOWLY).toBe('CANCELLED');
    await person.must(['pull', id]);
    expect(person.notes()).toBe('here\nthere\n');
    const name = numberOf(id);
    expect(await person.must(['rm', name])).toBe(`Removed ssh:h1>apptainer:${name}`);
    expect(await onHost('h1', 'ls .local/state/envhop-leases')).not.toContain(name);
  });

  test('keeps an allocation that is a lease from being idle', async (context) => {
    const { expect } = context;
    const person = clusterTenant(context);
    const outer = await person.must([...NEW, '--idle=40s']);
    const inner = await person.must(['new', outer, '--image', image]);
    // Once this one has been idle for longer, the other would have ended.
    const clock = await person.must([...NEW, '--idle=45s']);
    await expect.poll(() => fieldsOf(clock, '%T'), SLOWLY).toBe('FAILED');
    expect(await person.must(['rm', inner, outer])).toBe(`Removed ${inner}\nRemoved ${outer}`);
  });
});
