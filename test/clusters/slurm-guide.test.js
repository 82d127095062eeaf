import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startSlurm } from '../../lab/clusters.js';
import { lab } from '../../lab/lab.js';
import { shellWord } from '../../lab/programs.js';
import { openGuide } from '../guides/reader.js';
import { replaceLine, TRAINING } from '../guides/support.js';
import { onHost, unique } from '../support/hosts.js';
import { placeRuntimes } from '../support/runtimes.js';

/** The guide's partition, and an account whose only `python` is a module. */
const prepareFor = (account) => `
scontrol create PartitionName=gpu Nodes=node1 DefMemPerCPU=1
useradd -l -m -p '*' -s /bin/bash ${account}
cd /home/${account}
cp -r ../admin/.ssh .
mkdir modules python
ln -s /usr/bin/python3 python/python
printf '%s\\n' '#%Module' "prepend-path PATH $PWD/python" >modules/python
printf '%s\\n' '. /usr/share/modules/init/bash' 'module use ~/modules' >>.bashrc
chown -hR ${account} .`;

test('the guide to a Slurm cluster', async (context) => {
  startSlurm();
  const account = unique('user');
  await onHost('admin@h1', `sudo sh -ec ${shellWord(prepareFor(account))}`);
  placeRuntimes([[join(lab.dir, 'h1/home', account), ['.cache']]]);
  const onLogin = (command) => onHost(`${account}@h1`, command);
  const guide = await openGuide('docs/guides/slurm.md', context, {
    project: 'protein',
    files: TRAINING,
    hosts: { login: ['h1', `User ${account}`] },
    examples: { '/home/me': `/home/${account}` },
  });
  const runningJobs = () => onLogin(`squeue --me -h -t running -o '%P %b %c %l %a'`);

  await guide.follow('Set up once');
  await guide.follow('Run a command on a node');
  expect([guide.read('plots/loss.png'), await runningJobs()]).toEqual(['2 epochs on node1 python', '']);

  const finishTraining = async () => {
    expect(await runningJobs()).toBe('gpu gres:gpu:a100:1 2 2-00:00:00 mylab');
    await onLogin('touch go');
  };
  await guide.follow('Leave a long run', { before: { 'envhop run --attach': finishTraining } });
  expect([guide.read('checkpoints/last.pt'), await runningJobs()]).toEqual(['90 epochs on node1 python', '']);

  const fix = async (agent) => {
    await agent.switch('ssh:login', { template: 'a100', bring: true });
    expect(await agent.shell('python train.py --epochs 1 && cat plots/loss.png')).toContain('1 epochs on node1 python');
    await agent.patch(replaceLine('settings.py', 'RATE = 30', 'RATE = 0.03'));
  };
  await guide.follow('Let an agent work on a node', { turns: [fix] });
  expect([guide.read('settings.py'), await runningJobs()]).toEqual(['RATE = 0.03\n', '']);

  const job = await onLogin(`sbatch --parsable -o /dev/null -J notebook --wrap 'sleep 9999'`);
  context.onTestFinished(() => onLogin(`scancel ${job}`));
  await expect.poll(runningJobs, { interval: 1000 }).toMatch(/^main /);
  await guide.follow('Use a job that you already have');
});
