import { mkdirSync, writeFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { readSettings } from '../../src/config/settings.ts';
import { LOCAL, parseTarget } from '../../src/hops/target.ts';
import { meet } from '../../src/mcp/identify.ts';
import { ToolService } from '../../src/mcp/service.ts';
import { threadFile } from '../../src/threads/place.ts';
import { newFolder, onHost } from '../support/hosts.js';
import { newPerson } from '../support/world.js';

const H1 = parseTarget('ssh:h1');

async function newThread(prepare = () => {}) {
  for (const [name, value] of Object.entries(newPerson().env)) vi.stubEnv(name, value);
  prepare();
  const service = new ToolService(readSettings(), { allow: ['ssh:*'], unconfined: [] });
  onTestFinished(() => service.close().finally(() => vi.unstubAllEnvs()));
  const thread = await meet(service.threads, 'a');
  return { service, thread, move: (target, cwd) => service.switcher.move(thread, { target, cwd }) };
}

test('listeners hear of turns, moves and the exit, and one that fails changes nothing', async () => {
  const { service, thread, move } = await newThread();
  const heard = [];
  service.threads.events.listen({ switched: () => Promise.reject(new Error('A listener failed.')) });
  service.threads.events.listen({
    turnStarted: () => heard.push('turn started'),
    turnEnded: () => heard.push('turn ended'),
    left: (_, place) => heard.push(`left ${place.target.id}`),
    switched: ({ place }) => heard.push(`in ${place.target.id} ${place.cwd}`),
    closing: async () => heard.push(`closing in ${await thread.machine.resolveFolder('/usr')}`),
  });
  thread.beginTurn('1');
  await move(H1, '/usr');
  await move(H1, 'bin');
  await expect(move(LOCAL, '/no/such')).rejects.toThrow('/no/such');
  await service.close();
  expect(heard).toEqual([
    'turn started',
    'left local',
    'in ssh:h1 /usr',
    'in ssh:h1 /usr/bin',
    'turn ended',
    'closing in /usr',
  ]);
});

test('a return finds the earlier folder, also by the relative name that it was given, or says that it is gone', async () => {
  const { thread, move } = await newThread();
  const folder = await newFolder('h1');
  for (const cwd of [basename(folder), undefined, basename(folder)]) {
    await move(H1, cwd);
    expect(thread.place.cwd).toBe(folder);
    await move(LOCAL);
  }
  await onHost('h1', `rmdir ${folder}`);
  expect(await move(H1)).toEqual([`The earlier folder there, ${folder}, is gone.`]);
  expect(thread.place.cwd).toBe(dirname(folder));
});

test('a switch that the agent cannot follow, or whose turn has ended, changes nothing', async () => {
  const { service, thread, move } = await newThread();
  const { place } = thread;
  thread.beginTurn('1');
  const interrupted = move(H1);
  thread.endTurn();
  await expect(interrupted).rejects.toMatchObject({ code: 'cancelled' });
  service.agent.follow = vi.fn().mockRejectedValueOnce(new Error('The agent said no.')).mockResolvedValue();
  await expect(move(H1)).rejects.toThrow('The agent said no.');
  expect(thread.places).toEqual({ place, earlier: [] });
});

test('a thread that was saved with only its current place is found there', async () => {
  const { thread } = await newThread(() => {
    mkdirSync(dirname(threadFile('a', 'json')), { recursive: true });
    writeFileSync(threadFile('a', 'json'), JSON.stringify({ version: 1, target: 'ssh:h1', cwd: '/usr', identity: '' }));
  });
  expect(thread.summary).toMatchObject({ target: 'ssh:h1', cwd: '/usr' });
});
