import { copyFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { beforeAll, beforeEach, expect, test } from 'vitest';
import { canRunKubernetes, createPod, kubectl, startKubernetes, startPod } from '../../lab/clusters.js';
import { fetchOver, freePort, get, startForward } from '../forward/support.js';
import { checkHop, listed, refusal } from '../support/hop-checks.js';
import { unique, WHERE } from '../support/hosts.js';
import { newMcp } from '../support/mcp.js';
import { asAgent, clusterPerson, interrupted } from './support.js';

const OTHER = 'me@arn:aws:eks/other';
const UNSCHEDULED = { nodeName: undefined, schedulerName: 'none' };

beforeEach((context) => context.skip(!canRunKubernetes(), "the lab's Kubernetes needs a kernel with cgroup v1"));

beforeAll(() => {
  if (!canRunKubernetes()) return;
  startKubernetes();
  kubectl('create namespace shop');
  createPod('waiting', UNSCHEDULED);
  createPod('no-image', { container: { image: 'missing' } });
  createPod('done', { restartPolicy: 'Never', container: { command: ['true'] } });
  createPod('evicted', UNSCHEDULED);
  // As kubelet records an eviction. A real one would take minutes to bring about.
  const status = { phase: 'Failed', reason: 'Evicted', message: 'MemoryPressure' };
  kubectl(`patch pod evicted --subresource=status --type=merge -p ${JSON.stringify({ status })}`);
  startPod('web');
  startPod('pair', { namespace: 'shop', containers: ['app', 'side'] });
  kubectl('wait --for=jsonpath={.status.phase}=Succeeded pod/done');
});

checkHop(() => ({ person: clusterPerson(), id: 'k8s:web', name: 'web-main' }));

test.for([
  ['k8s:shop/pair', 'pair-app'],
  ['k8s:shop/pair/side', 'pair-side'],
  [`k8s:default/web@${OTHER}`, 'web-main'],
])('%s is %s, with no notice from kubectl', async ([id, name]) => {
  const result = await clusterPerson().envhop(['exec', id, '--', 'sh', '-c', WHERE]);
  expect(result).toMatchObject({ code: 0, stdout: `at:${name}\n`, stderr: '' });
});

test('only pods that run are listed', async () => {
  expect(Object.keys(await listed(clusterPerson(), 'local')).filter((id) => id.startsWith('k8s:'))).toEqual([
    'k8s:default/web',
  ]);
});

test.for([
  ['k8s:missing', 'no such pod'],
  ['k8s:web/main', 'no such namespace'],
  ['k8s:default/web/other', 'no such container. It has main.'],
  ['k8s:waiting', 'pending, with no node yet'],
  ['k8s:no-image', 'pending (ErrImageNeverPull)'],
  ['k8s:done', 'has ended (Succeeded)'],
  ['k8s:evicted', 'was evicted (MemoryPressure)'],
  ['k8s:web@guest', 'may not see pods'],
  ['k8s:web@nowhere', 'no such context'],
])('%s is refused: %s', async ([id, cause]) => {
  expect(await refusal(clusterPerson(), id)).toContain(cause);
});

test('a command that closes its stdout still gets all of its input', async () => {
  const args = ['exec', 'k8s:web', '--', 'sh', '-c', 'exec >/dev/null; wc -c >&2'];
  const { stderr } = await clusterPerson().envhop(args, { input: Buffer.alloc(5e6) });
  expect(stderr.trim()).toBe('5000000');
});

test('a child in the background does not keep a tool call, or the end of the server, waiting', async () => {
  const mcp = await newMcp({ person: clusterPerson(), flags: ['--target', 'k8s:web'] });
  expect(await mcp.output('sleep 4321 & echo started')).toBe('started');
  await mcp.close();
  await expect.poll(() => kubectl('exec web -- ps')).not.toContain('sleep 4321');
});

test('a pod that can run no relay is reached through kubectl, which ends with its last connection', async () => {
  const [person, pod, port] = [clusterPerson(), unique('pod'), await freePort()];
  // The relay for BusyBox needs a folder that it can write to.
  const volumeMounts = [{ name: 'shm', mountPath: '/dev/shm', readOnly: true }];
  const container = { securityContext: { readOnlyRootFilesystem: true }, volumeMounts };
  startPod(pod, { container, volumes: [{ name: 'shm', emptyDir: {} }] });
  const forward = await startForward(person, [`k8s:${pod}`, `${port}`]);
  await expect(get(port)).rejects.toThrow();
  await forward.says(`Nothing listens on port ${port} in k8s:${pod}.`);
  kubectl(`exec ${pod} -- httpd -p 127.0.0.1:${port} -h /etc`);
  const pages = Array.from({ length: 8 }, () => fetchOver(connect(port, '127.0.0.1'), '/passwd'));
  for (const page of await Promise.all(pages)) expect(page).toContain('root:x:0:0');

  const clients = () => person.processes().filter(({ command }) => command.includes('port-forward')).length;
  const caller = connect(port, '127.0.0.1');
  await expect.poll(clients).toBe(1);
  expect(await fetchOver(caller, '/passwd')).toContain('root:x:0:0');
  await expect.poll(clients).toBe(0);
  expect((await person.envhop(['forward', `k8s:${pod}`, '--reverse', '3128'])).stderr).toContain('Install perl');
});

test("a pod that is deleted under a command leaves no word of kubectl's as the command's", async () => {
  const pod = unique('pod');
  startPod(pod);
  const { code, stderr } = await interrupted(`k8s:${pod}`, () => kubectl(`delete pod ${pod} --now`));
  expect({ code, stderr }).toEqual({ code: 255, stderr: expect.stringMatching(/^envhop: Lost the link.*\n$/) });
});

test('neither a grant nor a resumed thread follows a name to another pod', async () => {
  const [person, pod] = [clusterPerson(), unique('pod')];
  const id = `k8s:${pod}`;
  startPod(pod);
  await person.envhop(['allow', id]);
  const first = await newMcp({ person, flags: [] });
  await first.ok('env_switch', { target: id }, { thread: 'one' });
  await first.close();
  kubectl(`delete pod ${pod} --now`);
  startPod(pod);
  expect((await asAgent(person, id)).stderr).toMatch(/was the pod .*; now it is the pod .*needs a grant/);
  const second = await newMcp({ person, flags: ['--allow', 'k8s:*'] });
  expect(await second.fails('exec_command', { cmd: 'true' }, { thread: 'one' })).toContain('recreated or replaced');
});

test('a grant with a * does not follow the current context to another cluster', async () => {
  const person = clusterPerson();
  copyFileSync(person.env.KUBECONFIG, join(person.home, 'kubeconfig'));
  person.env.KUBECONFIG = join(person.home, 'kubeconfig');
  await person.envhop(['allow', 'k8s:*']);
  expect((await asAgent(person, 'k8s:web')).stdout).toBe('ran\n');
  await person.shell(`kubectl config use-context ${OTHER}`);
  expect((await asAgent(person, 'k8s:web')).stderr).toMatch(/10.77.0.3.*; now it is .*10.77.0.4.*needs a grant/);
});
