// What the lab's clusters cannot be made to say. Slurm's words are those of its 22.05 library.
import { expect, test } from 'vitest';
import { k8sCreator } from '../../src/hops/k8s-creator.ts';
import { draftSchema, podManifest } from '../../src/hops/k8s-manifest.ts';
import { slurmCreator } from '../../src/hops/slurm-creator.ts';

const REQUEST = { name: 'envhop-3fa1c0', label: 'ab', spec: {}, command: ['sh'] };
const answering = (answer) => ({ run: async () => ({ status: 0, stdout: '', stderr: '', ...answer }) });
const queue = (state, reason, exit = 0) => answering({ stdout: `7|${state}|${reason}|N/A|${exit}|envhop.id=ab|\n` });
const findJob = (near, id = '7') => slurmCreator.find(near, { ...REQUEST, id });

test.for([
  [
    "QOSMaxSubmitJobPerUserLimit\nsbatch: error: Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)",
    'over-limit',
    'outside your quota (QOSMaxSubmitJobPerUserLimit)',
  ],
  ['Invalid account or account/partition combination specified', 'no-permission', '--account'],
  ['Socket timed out on send/recv operation', 'timed-out', 'did not answer'],
  ['a rule of the site\u001b[2J', 'failed', 'sbatch: error: a rule of the site.'],
])('sbatch says %j', async ([words, code, text]) => {
  const near = answering({ status: 1, stderr: `sbatch: error: ${words}\n` });
  await expect(slurmCreator.create(near, REQUEST)).rejects.toMatchObject({
    code,
    message: expect.stringContaining(text),
  });
});

test.for(['QOSMaxGRESPerJob', 'QOSMinGRES', 'AssocGrpCPUMinutesLimit', 'QOSMaxWallDurationPerJobLimit'])(
  'a job that is queued for %s is given up, but can still be found to be removed',
  async (reason) => {
    await expect(findJob(queue('PENDING', reason))).rejects.toMatchObject({ code: 'over-limit' });
    expect(await slurmCreator.find(queue('PENDING', reason), REQUEST)).toMatchObject({ id: '7' });
  },
);

test.for(['Priority', 'QOSMaxGRESPerUser', 'AssocGrpCPURunMinutesLimit', 'AssocMaxJobsLimit', 'QOSGrpGRES'])(
  'a job that is queued for %s is waited for',
  async (reason) => {
    expect(await findJob(queue('PENDING', reason))).toMatchObject({ detail: `job 7 is queued (${reason})` });
  },
);

test('a job has its exit code in either form, and another number is another job', async () => {
  const ends = [queue('FAILED', '', 92 << 8), queue('FAILED', '', '92:0'), queue('TIMEOUT', 'TimeLimit')];
  expect((await Promise.all(ends.map((near) => findJob(near)))).map(({ exitCode }) => exitCode)).toEqual([92, 92, 91]);
  expect(await findJob(queue('RUNNING', 'None'), '8')).toBeUndefined();
});

test("the user's flags can neither take a pod's label nor lift its limits, and its command stays as it is", () => {
  const draft = draftSchema.parse({
    metadata: { name: 'main', labels: { 'envhop.id': '', team: 'ml' } },
    spec: { restartPolicy: 'Always', activeDeadlineSeconds: 1e9, containers: [{ args: ['a'] }, { name: 'side' }] },
  });
  const spec = { image: 'python:3', gpus: '2', mounts: ['sets:/data'] };
  const request = { ...REQUEST, spec, command: ['echo $$ $(HOME)'], limits: { ttlSeconds: 60 } };
  expect(podManifest(request, draft)).toMatchObject({
    metadata: { name: REQUEST.name, labels: { 'envhop.id': 'ab', team: 'ml' } },
    spec: {
      restartPolicy: 'Never',
      activeDeadlineSeconds: 960,
      containers: [
        { command: ['echo $$$$ $$(HOME)'], args: [], resources: { limits: { 'nvidia.com/gpu': '2' } } },
        { name: 'side' },
      ],
      volumes: [{ persistentVolumeClaim: { claimName: 'sets' } }],
    },
  });
});

test.for([
  ['k8s', k8sCreator, [{ gpus: 'all' }, { gpus: 'a100:1' }, { flags: ['--kubeconfig=/a'] }, { flags: ['-n', 'a'] }]],
  ['slurm', slurmCreator, [{ gpus: 'all' }, { gpus: 'device=0' }, { flags: ['--array=1-9'] }, { flags: ['-Mother'] }]],
])('%s refuses what it could not give, or not find again', ([kind, creator, specs]) => {
  for (const spec of specs) expect(creator.refuse(spec)).toMatch(`${kind} takes`);
  expect(creator.refuse({ gpus: '2', flags: ['--context=prod', '--account=lab'] })).toBeUndefined();
});
