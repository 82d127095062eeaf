// Real npm, against a registry on loopback that serves packages of a few bytes.
import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { create } from 'tar';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ROOT, which } from '../../lab/programs.js';
import manifest from '../../package.json';
import lock from '../../package-lock.json';
import { downloadsFolder, downloadsInUse, entriesOf } from '../../src/agents/codex/install/downloads.ts';
import { PINNED_INTEGRITY, PINNED_VERSION } from '../../src/agents/codex/install/pinned.ts';
import { Packages } from '../../src/agents/codex/runtime/packages.ts';
import { hostPlatform, platformOf } from '../../src/agents/codex/runtime/platform.ts';

const PLATFORM = hostPlatform();
const OTHER_VERSION = '0.0.1';

function packOf(home, version) {
  const files = {
    'package.json': JSON.stringify({ name: '@openai/codex', version }),
    ...Object.fromEntries(hostPlatform('full').files.map((name) => [`vendor/${PLATFORM.triple}/${name}`, name])),
  };
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(home, 'package', name)), { recursive: true });
    writeFileSync(join(home, 'package', name), content);
  }
  return create({ cwd: home, gzip: true, sync: true }, ['package']).read();
}

/** A user whose .npmrc names the registry. It holds back each tarball until `registry.ready` settles. */
async function newUser(version) {
  const home = mkdtempSync(join(tmpdir(), 'envhop-download-'));
  const published = `${version}-${PLATFORM.npm}`;
  const tarball = packOf(home, published);
  const registry = { downloads: 0, ready: Promise.resolve(), online: true };
  const server = createServer(async (request, response) => {
    if (!registry.online) return request.socket.destroy();
    if (request.url.endsWith('.tgz')) {
      registry.downloads++;
      await registry.ready;
      return response.end(tarball);
    }
    const integrity = `sha512-${createHash('sha512').update(tarball).digest('base64')}`;
    const dist = { integrity, tarball: `http://${request.headers.host}/codex.tgz` };
    const versions = { [published]: { name: '@openai/codex', version: published, dist } };
    response.end(JSON.stringify({ name: '@openai/codex', 'dist-tags': {}, versions }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const settings = [`registry=http://127.0.0.1:${server.address().port}`, 'fetch-retries=0', 'update-notifier=false'];
  writeFileSync(join(home, '.npmrc'), settings.join('\n'));
  mkdirSync(join(home, 'bin'));
  for (const name of ['node', 'npm']) symlinkSync(which(name), join(home, 'bin', name));
  const env = { HOME: home, ENVHOP_HOME: join(home, 'envhop'), PATH: join(home, 'bin') };
  for (const name of Object.keys(process.env).filter((name) => /^npm_|_proxy$/i.test(name)))
    vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    server.close().closeAllConnections();
    rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  });

  /** envhop as it is installed, with no node_modules above it. */
  function envhop(...args) {
    cpSync(join(ROOT, 'dist'), join(home, 'installed/dist'), { recursive: true, force: false });
    cpSync(join(ROOT, 'package.json'), join(home, 'installed/package.json'));
    const child = spawn(process.execPath, [join(home, 'installed/dist/envhop.cjs'), ...args], {
      env,
      cwd: home,
      detached: true,
    });
    const result = Promise.all([text(child.stderr), once(child, 'exit')]).then(([stderr, [code]]) => ({
      code,
      stderr,
    }));
    return { child, result };
  }
  return { home, registry, envhop };
}

const fetchRuntime = (version, report = () => {}) => new Packages(version, undefined).filesFor(PLATFORM, report);

test('the hashes that ship are those of package-lock.json, and Codex is no dependency of an install', () => {
  const platforms = ['Darwin', 'Linux'].flatMap((os) => ['arm64', 'x86_64'].map((cpu) => platformOf(os, cpu).npm));
  const locked = platforms.map((name) => [name, lock.packages[`node_modules/@openai/codex-${name}`].integrity]);
  expect([...PINNED_INTEGRITY]).toEqual(locked);
  expect(manifest.devDependencies['@openai/codex']).toBe(PINNED_VERSION);
  expect(lock.packages['node_modules/@openai/codex'].version).toBe(PINNED_VERSION);
  expect(Object.keys(manifest).filter((key) => /dependencies$/i.test(key))).toEqual(['devDependencies']);
});

test('two that need a package at once download it once, and it then serves offline and counts as in use', async () => {
  const { registry } = await newUser(OTHER_VERSION);
  const said = [];
  const [first, second] = await Promise.all([1, 2].map(() => fetchRuntime(OTHER_VERSION, (line) => said.push(line))));
  expect(first.map(({ path }) => readFileSync(path, 'utf8'))).toEqual(PLATFORM.files);
  expect(second.map(({ path }) => path)).toEqual(first.map(({ path }) => path));
  expect(said.filter((line) => /^(waiting for another envhop|unpacking)/.test(line))).toHaveLength(2);
  expect(registry.downloads).toBe(1);

  registry.online = false;
  expect(await fetchRuntime(OTHER_VERSION)).toHaveLength(PLATFORM.files.length);
  const name = `codex-${OTHER_VERSION}-${PLATFORM.npm}`;
  expect([readdirSync(downloadsFolder()), downloadsInUse().map((folder) => basename(folder))]).toEqual([
    [name],
    [name],
  ]);
});

test('offline, the error names doctor --fetch', async () => {
  const { registry, envhop } = await newUser(PINNED_VERSION);
  registry.online = false;
  const { code, stderr } = await envhop('codex', 'exec', 'Anything.').result;
  expect(stderr).toMatch(/^envhop: Cannot fetch @openai\/codex@.*socket hang up.* Run `envhop doctor --fetch`/m);
  expect([code, readdirSync(downloadsFolder())]).toEqual([1, []]);
});

test("a killed fetch is cleared away by the next, which refuses a package that is not the pinned one's", async () => {
  const { registry, envhop } = await newUser(PINNED_VERSION);
  registry.ready = new Promise(() => {});
  const killed = envhop('codex', '--version');
  await expect.poll(() => registry.downloads).toBe(1);
  expect(downloadsInUse()).toEqual([expect.stringContaining('-full.part-')]);
  process.kill(-killed.child.pid, 'SIGKILL');
  expect((await killed.result).stderr).toContain(`envhop: fetching Codex ${PINNED_VERSION} for ${PLATFORM.npm}`);
  expect(downloadsInUse()).toEqual([]);

  registry.ready = Promise.resolve();
  const { code, stderr } = await envhop('codex', '--version').result;
  expect(stderr).toContain('hash is not the one that envhop ships, so it was discarded');
  expect([code, readdirSync(downloadsFolder())]).toEqual([1, []]);
});

test('the pinned package on disk serves a Codex of that version that has none, with no network', async () => {
  const { registry } = await newUser(PINNED_VERSION);
  registry.online = false;
  const files = await fetchRuntime(PINNED_VERSION);
  expect(files.at(-1).path).toMatch(/node_modules\/@openai\/codex-.*\/bin\/codex$/);
  expect(entriesOf(downloadsFolder())).toEqual([]);
});

test('only a native program, for its own platform, stands in for a runtime', async () => {
  const { home } = await newUser(OTHER_VERSION);
  writeFileSync(join(home, 'wrapper'), '#!/bin/sh\n');
  const fallback = (command, platform) => new Packages(OTHER_VERSION, undefined, command).fallbackFor(platform);
  expect(fallback(process.execPath, PLATFORM)).toEqual(hostPlatform('bare'));
  expect(fallback(join(home, 'wrapper'), PLATFORM)).toBeUndefined();
  expect(fallback(process.execPath, { ...PLATFORM, npm: 'another-x64' })).toBeUndefined();
});
