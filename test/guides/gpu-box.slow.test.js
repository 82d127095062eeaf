import { expect, test } from 'vitest';
import { lab } from '../../lab/lab.js';
import { newHostAccount } from '../support/host-account.js';
import { needs, onHost } from '../support/hosts.js';
import { useLoginHost } from '../support/login-host.js';
import { openGuide } from './reader.js';
import { HOST_LIBRARIES, replaceLine, TRAINING } from './support.js';

const gateway = useLoginHost();

/** The lab has no GPU and no PyTorch. In place of GPUs, a container gets a variable that names them, and Python. */
const DOCKER = `#!/bin/sh
for word; do
  shift
  case $word in
    --gpus=*) set -- "$@" "--env=LAB_GPUS=\${word#*=}" ${HOST_LIBRARIES} -v /usr/bin/python3:/bin/python:ro ;;
    *) set -- "$@" "$word" ;;
  esac
done
exec /usr/bin/docker "$@"`;

test('the guide to a GPU box', async (context) => {
  needs(context, 'root', 'docker', 'tmux', 'conda');
  const { alias, home } = await newHostAccount('bash', {
    'bin/docker': DOCKER,
    '.conda/envs/ml/conda-meta/history': '',
    '.conda/envs/ml/bin/python': '#!/bin/sh\nexec /usr/bin/python3 "$@"',
  });
  const account = home.split('/').at(-1);
  await onHost('admin@h2', `sudo usermod -aG docker ${account} && docker tag busybox pytorch/pytorch`);
  await onHost(alias, `${lab.conda}/bin/conda init bash && sed -i '1i PATH=~/bin:$PATH' .bashrc`);
  const guide = await openGuide('docs/guides/gpu-box.md', context, {
    project: 'vision',
    files: TRAINING,
    hosts: { gpu1: ['h2', `User ${account}`, `ProxyJump ${gateway.as('coached').slice('ssh:'.length)}`] },
    examples: { '/home/me': home, 'me@gateway': 'coached@asking' },
  });

  await guide.follow('Set up once');
  await guide.follow('Run a command there');
  expect(guide.read('plots/loss.png')).toBe('2 epochs on h2 ml');
  expect(() => guide.read('checkpoints/last.pt')).toThrow('ENOENT');

  await guide.follow('Leave a long run', { before: { 'envhop run --attach': () => onHost(alias, 'touch go') } });
  expect(guide.read('checkpoints/last.pt')).toBe('90 epochs on h2 ml');

  const fix = async (agent) => {
    // Another device stands for the GPU.
    expect(await agent.shell('ls /dev/kmsg')).toContain('No such file');
    const outside = {
      sandbox_permissions: 'require_escalated',
      justification: 'It needs the GPU.',
      prefix_rule: ['python', 'train.py'],
    };
    expect(await agent.shell('python train.py --epochs 1', outside)).toContain('epoch 1: loss');
    await agent.patch(replaceLine('settings.py', 'RATE = 30', 'RATE = 0.03'));
    expect(await agent.shell('python train.py --epochs 4', outside)).toContain('epoch 4: loss');
    expect(await agent.shell('cat plots/loss.png')).toContain('4 epochs on h2 ml');
  };
  await guide.follow('Let an agent work there', { turns: [fix] });
  expect(guide.read('settings.py')).toBe('RATE = 0.03\n');

  await guide.follow('Use a fresh container');
  expect(guide.read('plots/loss.png')).toBe('3 epochs on all');
  expect((await guide.world.envhop(['leases', '--json'])).stdout.trim()).toBe('[]');

  await guide.follow('Log out');
  expect(gateway.count(/Accepted .* coached/)).toBe(1);
});
