import { beforeAll, describe, expect, test } from 'vitest';
import { installApptainer } from '../../lab/clusters.js';
import { startRegistry } from '../leases/registry.js';
import { checkHop, listed, refusal } from '../support/hop-checks.js';
import { newAlias, onHost } from '../support/hosts.js';
import { clusterPerson, clusterTenant } from './support.js';

const OWN = 'ssh:h2>apptainer:own';
let image;

beforeAll(async () => {
  image = installApptainer('h2');
  await onHost('h2', `echo "export LAB_HOST=own PS1='# '" >${image}/.singularity.d/env/99-lab.sh`);
  await onHost('h2', `bin/apptainer instance start --containall --workdir $(mktemp -d) ${image} own >/dev/null 2>&1`);
});

const nameOf = (id) => id.split(':').at(-1);
const instances = () => onHost('h2', 'bin/apptainer instance list');

describe.concurrent('an instance as a lease', () => {
  test("has only its own mounts and GPUs, and nothing of the host's home or variables", async (context) => {
    const { expect } = context;
    const person = clusterTenant(context);
    // Cluster sites set the first, and people the second.
    const variables = 'export APPTAINER_BIND=/home/dev/.ssh:/mnt APPTAINERENV_TOKEN=hunter2 SECRET=hunter2';
    const host = newAlias('h2', 'SetEnv XDG_CACHE_HOME=/tmp/with-variables');
    await onHost('h2', `sed -i '1i [ "$XDG_CACHE_HOME" != /tmp/with-variables ] || ${variables}' .bashrc`);
    expect(await person.must(['exec', `ssh:${host}`, '--', 'printenv', 'APPTAINERENV_TOKEN'])).toBe('hunter2');
    const id = await person.must(['new', `ssh:${host}`, '--image', image, '--gpus=2', '--mount=/etc/ssh:/root:ro']);
    const script =
      'echo $(ls -A ~ /mnt 2>/dev/null) $(env | grep -c hunter2) $CUDA_VISIBLE_DEVICES /root/ssh_config*.d';
    expect(await person.must(['exec', id, '--', 'sh', '-c', `${script}; ! touch /root/new`])).toBe(
      '/home/dev: 0 0,1 /root/ssh_config.d',
    );
    await person.work(id, 'there');
    expect(await person.must(['rm', id])).toContain(`Removed ${id}`);
    expect(person.notes()).toBe('here\nthere\n');
    expect(await instances()).not.toContain(nameOf(id));
    expect(await onHost('h2', `find .local .apptainer -ignore_readdir_race -name '${nameOf(id)}*'`)).toBe('');
  });

  test('stops when idle, and keeps its work until that is pulled', async (context) => {
    const { expect } = context;
    const person = clusterTenant(context);
    const id = await person.must(['new', 'ssh:h2', '--image', image, '--idle=40s']);
    await person.work(id, 'there');
    await expect.poll(instances, { interval: 2000 }).not.toContain(nameOf(id));
    expect(await person.listed()).toMatchObject([{ state: 'stopped', reason: 'it was idle for 40s' }]);
    await person.must(['pull', id]);
    expect(person.notes()).toBe('here\nthere\n');
    expect(await person.listed()).toMatchObject([{ state: 'ended' }]);
    expect(await onHost('h2', 'ls .local/state/envhop-leases')).not.toContain(nameOf(id));
  });

  test('a pull shows, Ctrl-C during it leaves nothing, and a missing image says so', async (context) => {
    const { expect } = context;
    const person = clusterTenant(context);
    const { repository, release } = await startRegistry('h2', context);
    const flags = ['--engine=apptainer', '--flag=--no-https', '--flag=--unsquash'];
    const from = (tag) => ['ssh:h2', `--image=${repository}:${tag}`, ...flags];
    const images = () => onHost('h2', 'ls .apptainer/envhop');
    expect(await person.refusal(...from('none'))).toContain(`there is no image ${repository}:none`);
    expect(await person.refusal('ssh:h2', '--image=/none.sif')).toContain('there is no image /none.sif');
    expect((await person.interrupt(/Pulling .*: Fetching/, ...from('1'))).code).toBe(130);
    await expect.poll(images).toBe('');
    expect(await person.listed()).toEqual([]);
    release();
    expect(await person.must(['run', ...from('1'), '--', 'sh', '-c', 'echo there >>notes; echo ran'])).toBe('ran');
    expect([person.notes(), await images()]).toEqual(['here\nthere\n', expect.stringMatching(/^\S+\.sif$/)]);
  });
});

checkHop(() => ({ person: clusterPerson(), id: OWN, name: 'own' }));

test('an instance is listed, and a missing one says so', async () => {
  expect(await listed(clusterPerson(), 'ssh:h2')).toMatchObject({ [OWN]: image });
  expect(await refusal(clusterPerson(), 'ssh:h2>apptainer:none')).toContain('no instance of that name runs');
});
