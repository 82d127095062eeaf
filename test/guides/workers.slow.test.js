import { expect, test } from 'vitest';
import { newHostAccount } from '../support/host-account.js';
import { needs, onHost, WHERE } from '../support/hosts.js';
import { doEpic } from '../workers/team.js';
import { openGuide } from './reader.js';
import { lendNode, NPMRC } from './support.js';

const PROJECT = {
  '.gitignore': 'node_modules\ninstalled\n',
  '.npmrc': NPMRC,
  'package.json': { name: 'site', scripts: { prepare: 'touch installed', test: 'test -e installed' } },
  'package-lock.json': { name: 'site', lockfileVersion: 3, packages: { '': { name: 'site' } } },
};

test('the guide to parallel workers', async (context) => {
  needs(context, 'root', 'tmux');
  const { alias, home } = await newHostAccount('bash', { '.bashrc': `PATH=${lendNode()}:$PATH` });
  const guide = await openGuide('docs/guides/workers.md', context, {
    project: 'site',
    files: PROJECT,
    hosts: { box: ['h2', `User ${home.split('/').at(-1)}`] },
    examples: { '/home/me': home },
  });
  let goOn;
  const statusWasShown = new Promise((resolve) => {
    goOn = resolve;
  });
  const onPrompt = (words, place, finish) =>
    guide.world.model.turn(
      async (agent) => {
        await statusWasShown;
        expect(await agent.shell(`${WHERE}; ls installed`)).toContain(`at:${place}\ninstalled`);
        return finish(agent.shell);
      },
      '',
      words,
    );
  onPrompt('Add POST /login', 'local', (run) =>
    doEpic(run, 'api-1', { 'api/login.js': 1 }, 'claude/api-1-add-post-login'),
  );
  onPrompt('Draw the login form', 'h2', () => 'EPIC web-1 BLOCKED Do people sign in with a name or an email address?');
  onPrompt('With an email address', 'h2', (run) =>
    doEpic(run, 'web-1', { 'web/login.html': 2 }, 'claude/web-1-draw-the-login-form'),
  );

  await guide.follow('Say how to install and test');
  await guide.follow('Start two workers');
  goOn();
  await guide.follow('Answer a question', { exits: [1, 0, 0] });
  expect(guide.git('status', '--short')).toBe('?? envhop.toml');

  await guide.follow('Read the work, and land it');
  expect([guide.read('api/login.js'), guide.read('web/login.html')]).toEqual(['1\n', '2\n']);

  const clones = () => onHost(alias, 'find . -name login.html | wc -l');
  expect(await clones()).toBe('1');
  await guide.follow('Go on, or clean up');
  expect(await clones()).toBe('0');
});
