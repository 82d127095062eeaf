import { randomInt } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { functionCall, PLAIN_MODEL } from '../../lab/agent.js';
import { lab } from '../../lab/lab.js';
import { writeScript } from '../../lab/programs.js';
import { PINNED_VERSION } from '../../src/agents/codex/install/pinned.ts';
import { needs, newFolder, onHost, WHERE } from '../support/hosts.js';
import { PIXEL } from '../support/pixel.js';
import { ALLOW_ALL, FULL_ACCESS, newWorld } from '../support/world.js';

const ECHO_SERVER = `require('readline').createInterface(process.stdin).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'mine', version: '1' } },
    'tools/list': { tools: [{ name: 'hello', inputSchema: { type: 'object' } }] },
    'tools/call': { content: [{ type: 'text', text: 'hello from my server' }] },
  }[method];
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result: result ?? {} }));
});`;

test("the user's config, login and MCP servers work from CODEX_HOME, and are not edited", async () => {
  const server = `[mcp_servers.mine]\ncommand = "node"\nargs = ["-e", ${JSON.stringify(ECHO_SERVER)}]\nrequired = true`;
  const world = await newWorld({ model: PLAIN_MODEL, top: FULL_ACCESS, tables: server });
  const home = join(world.home, 'elsewhere');
  mkdirSync(home);
  const config = readFileSync(join(world.home, '.codex/config.toml'), 'utf8');
  const files = {
    'config.toml': config.replace('wire_api', 'requires_openai_auth = true\nwire_api'),
    'auth.json': '{"OPENAI_API_KEY":"made-up-key"}',
  };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(home, name), content);
  writeFileSync(join(world.home, '.codex/config.toml'), 'not toml');
  const script = async (agent) => {
    expect(agent.headers.authorization).toBe('Bearer made-up-key');
    await agent.switch('ssh:h1');
    expect(await agent.call(functionCall('hello', {}, 'mcp__mine'))).toContain('hello from my server');
  };
  await world.codex([...ALLOW_ALL, 'exec'], script, { env: { CODEX_HOME: home } });
  for (const [name, content] of Object.entries(files)) expect(readFileSync(join(home, name), 'utf8')).toBe(content);
});

test('an API key in CODEX_API_KEY signs exec in, as it does without envhop', async () => {
  const world = await newWorld();
  const file = join(world.home, '.codex/config.toml');
  writeFileSync(file, readFileSync(file, 'utf8').replace('wire_api', 'requires_openai_auth = true\nwire_api'));
  const script = async (agent) => expect(agent.headers.authorization).toBe('Bearer made-up-key');
  const login = join(world.home, '.codex/auth.json');
  writeFileSync(login, '{"OPENAI_API_KEY":"saved-key"}');
  await world.codex(['exec'], script, { env: { CODEX_API_KEY: 'made-up-key' } });
  expect(readFileSync(login, 'utf8')).toBe('{"OPENAI_API_KEY":"saved-key"}');
});

test.for([
  ['SIGINT', { code: 1, signal: null }],
  ['SIGTERM', { code: null, signal: 'SIGTERM' }],
  ['SIGKILL', { code: null, signal: 'SIGKILL' }],
])('%s ends it as it ends Codex, and leaves no process anywhere', async ([signal, ending]) => {
  const world = await newWorld({ top: FULL_ACCESS });
  const sleep = `sleep ${randomInt(1e6, 1e7)}`;
  const sleepers = async () => (await onHost('h1', 'ps -Ao args')).split('\n').filter((line) => line.trim() === sleep);
  const { prompt } = world.model.turn(async (agent) => {
    await agent.switch('ssh:h1');
    await agent.shell(sleep);
  });
  const { child, result } = world.start(['envhop', 'codex', ...ALLOW_ALL, 'exec', prompt]);
  await expect.poll(sleepers).not.toEqual([]);
  child.kill(signal);
  expect(await result).toMatchObject(ending);
  await expect.poll(world.processes).toEqual([]);
  // A kill is no clean end, so the command goes on until the person ends it.
  const left = JSON.parse((await world.envhop(['jobs', '--json'])).stdout).filter(({ command }) => command === sleep);
  expect(left).toHaveLength(signal === 'SIGKILL' ? 1 : 0);
  for (const { id } of left) await world.envhop(['jobs', 'end', id]);
  await expect.poll(sleepers).toEqual([]);
});

test('its port needs the token, which commands do not get, and a clean end leaves no process', async () => {
  const world = await newWorld({ top: FULL_ACCESS });
  const sleep = `sleep ${randomInt(1e6, 1e7)}`;
  const proxied = { env: { HTTP_PROXY: 'http://127.0.0.1:9', NO_PROXY: new URL(world.model.url).host } };
  const script = async (agent) => {
    const [url] = /http:\/\/127[\d.:]+\/mcp/.exec(JSON.stringify(world.processes()));
    expect((await fetch(url, { method: 'POST', body: '{}' })).status).toBe(401);
    const refusal = await new Promise((resolve) => new WebSocket(url).on('error', resolve));
    expect(refusal.message).toContain('401');
    expect(await agent.shell('echo "[$ENVHOP_TOKEN]"')).toContain('[]');
    await agent.switch('ssh:h1');
    expect(await agent.shell(WHERE)).toContain('at:h1');
    await agent.shell(sleep, { yield_time_ms: 250 });
  };
  await world.codex([...ALLOW_ALL, 'exec'], script, proxied);
  expect(world.processes()).toEqual([]);
  expect(await onHost('h1', `pgrep -xf "${sleep}" || :`)).toBe('');
});

test('a failed turn passes its exit code on', async () => {
  const world = await newWorld();
  world.configure({ url: world.model.url.replace('/v1', '/missing') });
  expect((await world.envhop(['codex', 'exec', 'Anything.'])).code).toBe(1);
});

test.for([
  ['allow_managed_hooks_only = true', 'Managed policy (allow_managed_hooks_only) forbids'],
  ['[features]\nhooks = false', 'Managed policy (features.hooks = false) forbids'],
  ['[mcp_servers.other.identity]\ncommand = "other"', "forbids envhop's MCP server"],
])('under the managed policy %j it does not start', async ([policy, message], context) => {
  needs(context, 'root');
  const world = await newWorld();
  const { code, stderr } = await world.underPolicy(policy, 'envhop codex exec Anything.');
  expect([code, stderr]).toEqual([1, expect.stringContaining(message)]);
});

/** Puts first on PATH a real Codex whose app-server has its arguments, its input or its output edited by `sed`. */
function alteredCodex(world, { args = '', input = '', output = '' }) {
  const bin = join(world.home, 'bin');
  mkdirSync(bin, { recursive: true });
  const real = `${lab.dir}/bin/codex`;
  const script = `[ "$1" = app-server ] || exec ${real} "$@"
for arg; do shift; set -- "$@" "$(printf %s "$arg" | sed '${args}')"; done
${input && `sed -u '${input}' |`} ${real} "$@" | sed -u '${output}'`;
  writeScript(join(bin, 'codex'), script);
  return { env: { PATH: `${bin}:${lab.path}` } };
}

test.for([
  ['lacks a method', { input: 's,environment/attach,x,' }, /lacks thread\/environment\/attach\./],
  ["rejects envhop's hooks", { args: 's/"mcp_tool"/"from_the_future"/' }, /envhop's settings: .*unknown variant/],
  ['changed a reply', { output: 's/"currentHash"/"hash"/' }, /cannot read \(data\.0\.hooks\.0\.currentHash\)/],
])('a Codex that %s is named, and the pinned one is used', async ([, change, reason]) => {
  const world = await newWorld();
  const { stderr } = await world.codex(['exec'], async () => {}, alteredCodex(world, change));
  expect(stderr.split('\n')[0]).toMatch(reason);
  expect(stderr.split('\n')[0]).toContain(`Using envhop's own Codex ${PINNED_VERSION}.`);
});

test('a newer Codex gets a warning, and its changed and new items are still labelled and logged', async () => {
  const world = await newWorld({ top: FULL_ACCESS });
  const output = [
    `/"userAgent"/s,/${PINNED_VERSION},/9.0.0,`,
    // Codex's own client still reads this item, and envhop's schema does not.
    String.raw`s/"commandActions":\[{"type":"unknown",/&"name":7,/`,
    's/"type":"imageView"/"type":"hologram"/',
  ].join(';');
  const script = async (agent) => {
    await agent.switch('ssh:h1', { cwd: await newFolder('h1') });
    await agent.shell(`echo ${PIXEL} | base64 -d >i.png`);
    await agent.image('i.png');
  };
  const { stderr } = await world.codex([...ALLOW_ALL, 'exec'], script, alteredCodex(world, { output }));
  expect(stderr).toContain(`envhop: Codex 9.0.0 is untested with this envhop, which was tested with ${PINNED_VERSION}`);
  expect(stderr).toMatch(/^\[ssh:h1\] \S+ -lc 'echo /m);
  const log = (await world.envhop(['log', '--json'])).stdout.trim().split('\n').map(JSON.parse);
  expect(log.filter(({ action }) => action === 'command')).toMatchObject([
    { target: 'ssh:h1', detail: expect.stringContaining('base64 -d >i.png'), result: 'exit 0' },
    { target: 'ssh:h1', detail: expect.stringContaining('an item of type hologram') },
  ]);
});

test("when envhop's hook fails, the call is blocked", async () => {
  const world = await newWorld({ top: FULL_ACCESS });
  const script = async (agent) => expect(await agent.shell('touch ran')).toContain('hook failed');
  await world.codex(['exec'], script, alteredCodex(world, { args: 's/"before_tool"/"no_such_tool"/' }));
  expect(existsSync(join(world.project, 'ran'))).toBe(false);
});

test('a reply that cannot be read fails its request', async () => {
  const world = await newWorld();
  const cut = alteredCodex(world, { output: 's/"result":{"thread":.*/"result":{"thr/' });
  const { code, stderr } = await world.envhop(['codex', 'exec', 'Anything.'], cut);
  expect([code, stderr]).toEqual([1, expect.stringContaining('Codex sent a message that envhop cannot read')]);
});

test("a mistake in the user's config is reported in Codex's words", async () => {
  const world = await newWorld({ top: 'this is not toml' });
  const { code, stderr } = await world.envhop(['codex', 'exec', 'Anything.']);
  expect([code, stderr]).toEqual([1, expect.stringMatching(/config\.toml:4/)]);
});
