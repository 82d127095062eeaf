import { expect, test } from 'vitest';
import { CLUSTER_VARIABLES, canRunKubernetes, kubectl, startKubernetes, startSlurm } from '../../lab/clusters.js';
import { newTenant } from '../leases/support.js';
import { newFolder, onHost, unique } from '../support/hosts.js';
import { newWorld } from '../support/world.js';
import { newProject } from '../workspace/agents-support.js';

function newClusterWorld(context, template) {
  const person = newTenant(context, `[templates.cluster]\n${template}`);
  Object.assign(person.env, CLUSTER_VARIABLES);
  return newWorld({}, person);
}

const enteredIn = (result) => /\[(\S+)\] Switched/.exec(result)?.[1] ?? result;

test("Codex's sandbox holds in an allocation that it has created, which ends with the conversation unless it has a job", async (context) => {
  startSlurm();
  const world = await newClusterWorld(context, 'partition = "main"');
  const project = newProject(world);
  const outside = await newFolder('h1');
  let id;
  let busy;
  await world.codex(['--create', 'ssh:h1', 'exec', '-s', 'workspace-write'], async (agent) => {
    busy = enteredIn(await agent.switch('ssh:h1', { template: 'cluster' }));
    await world.must(['jobs', 'run', busy, '--', 'sleep', '600']);
    const result = await agent.switch('ssh:h1', { template: 'cluster', bring: true });
    expect(result).toContain('Sandbox: in force');
    id = enteredIn(result);
    await agent.shell(`touch inside ${outside}/escaped`);
  });
  expect([project.read('inside'), await onHost('h1', `ls ${outside}`)]).toEqual(['', '']);
  const stateOf = (lease) => onHost('h1', `squeue -h -t all -j ${lease.split(':').at(-1)} -o %T`);
  await expect.poll(() => stateOf(id)).toBe('CANCELLED');
  expect(await stateOf(busy)).toBe('RUNNING');
  await world.must(['rm', busy]);
});

test("a grant to create covers unconfined work in a pod, from the model's own image", async (context) => {
  context.skip(!canRunKubernetes(), "the lab's Kubernetes needs a kernel with cgroup v1");
  startKubernetes();
  const namespace = unique('agents');
  kubectl(`create namespace ${namespace}`);
  const world = await newClusterWorld(context, `namespace = "${namespace}"`);
  const project = newProject(world);
  await world.codex(['--create', 'local', 'exec', '-s', 'workspace-write'], async (agent) => {
    const result = await agent.switch('local', { template: 'cluster', image: 'busybox:1', bring: true });
    expect(result).toMatch(/Switched.*The pod keeps no disk/s);
    await agent.shell('touch built');
  });
  expect(project.read('built')).toBe('');
  await expect.poll(() => kubectl(`get pods -n ${namespace} -o name`)).toBe('');
});
