import { beforeAll, beforeEach, describe, test } from 'vitest';
import { canRunKubernetes, kubectl, startKubernetes } from '../../lab/clusters.js';
import { unique } from '../support/hosts.js';
import { clusterTenant } from './support.js';

beforeEach((context) => context.skip(!canRunKubernetes(), "the lab's Kubernetes needs a kernel with cgroup v1"));
beforeAll(() => void (canRunKubernetes() && startKubernetes()));

/** A person with a namespace of their own. */
function newTenant(context) {
  const namespace = unique('leases');
  kubectl(`create namespace ${namespace}`);
  return {
    ...clusterTenant(context),
    namespace,
    where: ['local', '--namespace', namespace, '--image', 'busybox:1'],
    pods: () => JSON.parse(kubectl(`get pods -n ${namespace} -o json`)).items,
  };
}

describe.concurrent('a pod as a lease', () => {
  test('is made once though the reply is lost, has what was asked for, and is pulled from before it goes', async (context) => {
    const { expect } = context;
    const person = newTenant(context);
    const losing = person.losingReply('kubectl', 'create');
    const flags = ['--cpus=0.1', '--memory=200m', '--ttl=1h', '--mount=/etc:/node:ro', '--flag=--env=WORD=given'];
    const { stdout, stderr } = await person.endsWith(0, ['new', ...person.where, ...flags], losing);
    expect(stderr).toContain('The pod keeps no disk');
    const [{ metadata, spec }, ...others] = person.pods();
    expect([metadata.uid, others]).toEqual([JSON.parse(losing.lost()).metadata.uid, []]);
    const id = `k8s:${person.namespace}/${metadata.name}@lab`;
    expect(stdout).toBe(`${id}\n`);
    expect(spec).toMatchObject({
      activeDeadlineSeconds: 3600 + 900,
      automountServiceAccountToken: false,
      containers: [{ resources: { limits: { cpu: '100m', memory: '200Mi' } }, volumeMounts: [{ readOnly: true }] }],
    });
    expect(await person.must(['exec', id, '--', 'sh', '-c', 'echo $WORD /node/debian_*'])).toBe(
      'given /node/debian_version',
    );
    await person.work(id, 'there');
    expect(await person.must(['rm', id])).toContain(`Removed ${id}`);
    expect(person.notes()).toBe('here\nthere\n');
    await expect.poll(person.pods).toEqual([]);
  });

  test.for([
    ['--ttl=40s', 'it reached its ttl of 40s'],
    ['--idle=40s', 'it was idle for 40s'],
  ])('ends by itself at %s, and is removed when envhop is next there', async ([limit, reason], context) => {
    const { expect } = context;
    const person = newTenant(context);
    await person.must(['new', ...person.where, limit]);
    await expect.poll(() => person.pods()[0].status.phase, { interval: 2000 }).toBe('Failed');
    expect(await person.listed()).toMatchObject([{ state: 'ended', reason }]);
    await expect.poll(person.pods).toEqual([]);
  });

  test('says why it is pending, and Ctrl-C leaves nothing', async (context) => {
    const person = newTenant(context);
    const { code } = await person.interrupt('Insufficient nvidia.com/gpu', ...person.where, '--gpus=1');
    context.expect([code, person.pods(), await person.listed()]).toEqual([130, [], []]);
  });

  test('a missing image, a quota, a missing namespace and missing rights each say so, and leave nothing', async (context) => {
    const { expect } = context;
    const person = newTenant(context);
    const refusal = (...flags) => person.refusal(...person.where, ...flags);
    expect(await refusal('--image=127.0.0.1:1/none:1')).toContain('the image 127.0.0.1:1/none:1 cannot be pulled');
    expect(await refusal('--namespace=none')).toContain('there is no such namespace');
    expect(await refusal('--flag=--context=guest')).toContain('may not manage pods');
    kubectl(`create quota small -n ${person.namespace} --hard=limits.cpu=1`);
    // As the quota's controller would.
    const status = JSON.stringify({ status: { hard: { 'limits.cpu': '1' }, used: { 'limits.cpu': '0' } } });
    kubectl(`patch quota small -n ${person.namespace} --subresource=status --type=merge -p ${status}`);
    const dryRun = `kubectl run probe -n ${person.namespace} --image=busybox:1 --dry-run=server`;
    await expect.poll(async () => (await person.shell(dryRun)).stderr).toContain('must specify limits.cpu');
    expect(await refusal('--cpus=2')).toMatch(/quota does not allow it \(small, requested: limits.cpu=2/);
    expect(await person.listed()).toEqual([]);
    await expect.poll(person.pods).toEqual([]);
  });

  test("another pod that has taken its name and its label is not envhop's to remove", async (context) => {
    const { expect } = context;
    const person = newTenant(context);
    // Amazon's contexts have colons, which start no path.
    const id = await person.must(['new', ...person.where, '--flag=--context=me@arn:aws:eks/other']);
    expect(await person.must(['push', id])).toContain(`${id}:/root/envhop/`);
    const [{ name, labels }] = person.pods().map(({ metadata }) => metadata);
    kubectl(`delete pod ${name} -n ${person.namespace} --now`);
    kubectl(`run ${name} -n ${person.namespace} --image=busybox:1 --labels=envhop.id=${labels['envhop.id']}`);
    await person.must(['rm', '--no-pull', id]);
    expect(person.pods().map(({ metadata }) => [metadata.name, metadata.deletionTimestamp])).toEqual([
      [name, undefined],
    ]);
  });
});
