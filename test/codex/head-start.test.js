// `envhop codex exec` keeps the server that it asked about Codex's config, if it has foreseen the answers.
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocketServer } from 'ws';
import { findCodex } from '../../lab/codex.js';
import { PINNED_VERSION } from '../../src/agents/codex/install/pinned.ts';
import { EXEC_INTRODUCTION } from '../../src/agents/codex/launch/head-start.ts';
import { newWorld } from '../support/world.js';

const DEBUG = { env: { ENVHOP_DEBUG: '1' } };
const isPinned = findCodex().version === PINNED_VERSION;

const serversStarted = ({ env }) =>
  readFileSync(join(env.ENVHOP_HOME, 'trace.jsonl'), 'utf8').split('"program":"codex app-server"').length - 1;

test("one server is started, and the client gets what it said before the client's start", async () => {
  const world = await newWorld({ trust: 'untrusted' });
  mkdirSync(join(world.project, '.codex'));
  writeFileSync(join(world.project, '.codex/config.toml'), 'model = "other"');
  const { stderr } = await world.codex(['exec'], async () => {}, DEBUG);
  expect(stderr).toContain(join(world.project, '.codex'));
  expect(serversStarted(world)).toBe(isPinned ? 1 : 2);
});

test('envhop introduces the client as it would itself', async () => {
  const world = await newWorld();
  const [http, socket] = [createServer(), join(world.home, 'socket')];
  const sockets = new WebSocketServer({ server: http });
  onTestFinished(() => http.close());
  await once(http.listen(socket), 'listening');
  const heard = new Promise((resolve) =>
    sockets.on('connection', (client) =>
      client.once('message', (text) => {
        resolve(JSON.parse(text));
        client.terminate();
      }),
    ),
  );
  await world.start(['codex', 'exec', '--remote', `unix://${socket}`, '--skip-git-repo-check', 'Anything.']).result;
  const { version } = findCodex();
  const clientInfo = { ...EXEC_INTRODUCTION.clientInfo, version };
  expect((await heard).params).toEqual({ ...EXEC_INTRODUCTION, clientInfo });
});
