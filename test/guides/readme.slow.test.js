import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { FIX } from '../../demo/fix.js';
import { dockerRun } from '../../lab/lab.js';
import { ROOT } from '../../lab/programs.js';
import { inContainer, needs, onHost, SHARED_CACHE } from '../support/hosts.js';
import { openGuide } from './reader.js';

const demoFile = (name) => [name, readFileSync(join(ROOT, 'demo/project', name), 'utf8')];

test('the README', async (context) => {
  needs(context, 'root', 'docker', 'tmux');
  await onHost('h1', dockerRun('app', SHARED_CACHE));
  context.onTestFinished(() => onHost('h1', 'docker rm --force app'));
  const guide = await openGuide('README.md', context, {
    project: 'mean',
    files: Object.fromEntries(['mean.sh', 'test.sh'].map(demoFile)),
    hosts: { box: ['h1'] },
  });

  // These open a lab of their own, and test/cli/install.slow.test.js installs the packed package.
  guide.leaveOut('envhop', 'npm run demo', 'npm test');
  guide.leaveOut('Install', 'npm install && npm install --global --ignore-scripts "$(npm pack --silent)"');

  const fix = async (agent) => {
    expect(await agent.shell('sh test.sh')).toContain('FAIL on app');
    await agent.patch(FIX);
    expect(await agent.shell('sh test.sh')).toContain('PASS on app');
  };
  await guide.follow('The everyday job', { turns: [fix] });
  expect(guide.read('mean.sh')).toContain('echo $((sum / $#))');

  await guide.follow('As a library');
  expect(await inContainer('h1', 'app', 'cat /tmp/answer.txt')).toBe('42');
});
