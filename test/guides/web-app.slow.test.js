import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { envhopCall } from '../../lab/agent.js';
import { dockerRun } from '../../lab/lab.js';
import { freePort } from '../forward/support.js';
import { inContainer, needs, onHost, SHARED_CACHE } from '../support/hosts.js';
import { writeFiles } from '../workers/repository.js';
import { openGuide } from './reader.js';
import { HOST_LIBRARIES, lendNode, NPMRC, replaceLine } from './support.js';

const appOn = (port) => ({
  '.gitignore': '.env\nnode_modules\n',
  '.npmrc': NPMRC,
  'package.json': { name: 'shop', scripts: { dev: 'node server.js' } },
  'package-lock.json': { name: 'shop', lockfileVersion: 3, packages: { '': { name: 'shop' } } },
  'index.html': '<h1>Shop</h1>\n',
  'server.js': `const read = (name) => require('fs').readFileSync(name, 'utf8');
require('http').createServer((_, reply) => reply.end(read('index.html') + read('.env') + process.env.LAB_HOST))
  .listen(${port}, '127.0.0.1');`,
});

const pageAt = async (screen) => (await fetch(screen.match(/http:\/\/localhost:\d+/g).at(-1))).text();

test('the guide to a web app in a container', async (context) => {
  needs(context, 'root', 'docker', 'tmux');
  const [port, node] = [await freePort(), lendNode()];
  const tools = dirname(dirname(node));
  const lent = `${SHARED_CACHE} ${HOST_LIBRARIES} -v ${tools}:${tools}:ro -e PATH=${node}:/bin`;
  await onHost('h1', dockerRun('shop-dev', lent));
  context.onTestFinished(() => onHost('h1', 'docker rm --force shop-dev'));
  const guide = await openGuide('docs/guides/web-app.md', context, {
    project: 'shop',
    files: appOn(port),
    hosts: { box: ['h1'] },
    examples: { 5173: `${port}` },
  });
  writeFiles(guide.world.project, { '.env': 'KEY=1\n' });
  const pageThere = () => inContainer('h1', 'shop-dev', `wget -qO- http://127.0.0.1:${port} || echo down`);

  await guide.follow('Find the container');
  await guide.follow('Let the app have its `.env`');
  await guide.follow('Start the server', {
    before: { 'envhop forward': () => expect.poll(pageThere, { interval: 500 }).toContain('Shop') },
    after: { 'http://': async (screen) => expect(await pageAt(screen)).toBe('<h1>Shop</h1>\nKEY=1\nshop-dev') },
    exits: [0, 0, 130],
  });

  writeFiles(guide.world.project, { 'index.html': '<h1>My shop</h1>\n' });
  expect(await pageThere()).toContain('<h1>Shop</h1>');
  await guide.follow('Send an edit', {
    before: { 'envhop jobs end': async () => expect(await pageThere()).toContain('<h1>My shop</h1>') },
  });
  await expect.poll(pageThere).toBe('down');

  const serve = async (agent) => {
    await agent.switch('ssh:box>docker:shop-dev', { bring: true });
    await agent.patch(replaceLine('index.html', '<h1>My shop</h1>', '<h1>Sale</h1>'));
    await agent.call(envhopCall('env_jobs', { cmd: 'npm run dev', port }));
    return agent.call(envhopCall('env_forward', { port }));
  };
  await guide.follow('Let an agent do all that', {
    turns: [serve],
    atExit: { question: 'Keep it running? [Y/n]', answer: 'n' },
    beforeQuitting: async (screen) => expect(await pageAt(screen)).toBe('<h1>Sale</h1>\nKEY=1\nshop-dev'),
  });
  expect(guide.read('index.html')).toBe('<h1>Sale</h1>\n');
  await expect.poll(pageThere).toBe('down');
});
