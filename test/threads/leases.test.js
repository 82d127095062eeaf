// An agent's leases, through MCP. What is particular to one agent is tested beside that agent.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { readSettings } from '../../src/config/settings.ts';
import { parseTarget } from '../../src/hops/target.ts';
import { meet } from '../../src/mcp/identify.ts';
import { ToolService } from '../../src/mcp/service.ts';
import { startRegistry } from '../leases/registry.js';
import { nameOf, stateOf } from '../leases/support.js';
import { needs, onHost } from '../support/hosts.js';
import { bodyOf, newMcp } from '../support/mcp.js';
import { newProject } from '../workspace/agents-support.js';
import { countFrom, IMAGE, leaseIn, newLessee } from './leases-support.js';

const CREATE = ['--create', 'ssh:h1'];
const TEMPLATES = `
[templates.plain]
image = "busybox"
[templates.mounted]
image = "busybox"
mounts = ["/usr:/data:ro"]
[templates.trusted]
image = "busybox"
mounts = ["/usr:/data:ro"]
unattended = true
`;

/** A conversation in this process, for what a plain client cannot do: turns, modes and a short wait. */
async function newConversation(person, agent) {
  for (const [name, value] of Object.entries(person.env)) vi.stubEnv(name, value);
  const told = [];
  const own = { tell: (_, line) => told.push(line), localFolder: () => person.project, ...agent };
  const service = new ToolService(readSettings(), { allow: [], unconfined: [], create: ['ssh:h1'] }, own);
  onTestFinished(() => service.close().finally(() => vi.unstubAllEnvs()));
  const thread = await meet(service.threads, 'a');
  const enter = (image, more) =>
    service.switcher.move(thread, { target: parseTarget('ssh:h1'), lease: { image }, ...more });
  return { service, thread, told, enter };
}

test('only a grant to create lets an agent create, and a model can name no mount, flag or file', async (context) => {
  const person = newLessee(context, TEMPLATES);
  const saved = async () => JSON.parse(await person.must(['grants', '--json'])).map(({ effect }) => effect);
  await person.must(['allow', '--unconfined', 'ssh:h1', 'ssh:h1+docker:*']);
  const mcp = await newMcp({ person, flags: [] });
  const refusal = (input) => mcp.fails('env_switch', { ...IMAGE, ...input });
  expect(await refusal()).toContain(
    "needs a grant, which only the person can give: they run `envhop allow --create 'ssh:h1'`",
  );
  expect(await refusal({ target: 'docker', host: 'h2' })).toContain('Creating a lease in ssh:h2 needs a grant');

  await person.must(['allow', '--create', 'ssh:h1', 'ssh:h2']);
  expect(await saved()).toEqual(['unconfined', 'unconfined', 'create', 'create']);
  // An earlier envhop knows no such effect, and still has to read this list.
  const file = JSON.parse(readFileSync(join(person.env.ENVHOP_HOME, 'grants.json'), 'utf8'));
  expect([file.version, file.grants.length]).toEqual([1, 2]);
  expect(await mcp.fails('env_switch', { target: 'ssh:h2' })).toContain('Entering ssh:h2 needs a grant');
  for (const [input, reason] of [
    [{ mounts: ['/:/host'] }, 'Unrecognized key'],
    [{ image: '--privileged' }, 'image must be'],
    [{ image: '-v /:/host busybox' }, 'image must be'],
    [{ image: 'busybox --privileged' }, 'image must be'],
    [{ image: 'dir:/home' }, 'from a file of the host'],
    [{ image: '/home' }, 'from a file of the host'],
    [{ gpus: 'all --privileged' }, 'gpus must be'],
    [{ gpus: 'all,capabilities=utility' }, 'gpus must be'],
    [{ image: null, gpus: 1 }, 'it needs image'],
    [{ container: 'app' }, 'Leave out container'],
    [{ template: 'trusted' }, 'cannot change the image'],
    [{ image: null, template: 'mounted' }, 'set unattended = true under [templates.mounted]'],
  ])
    expect(await refusal(input), JSON.stringify(input)).toContain(reason);

  await person.must(['deny', 'ssh:h1+docker:*', 'ssh:h2']);
  expect(await refusal()).toMatch(/denied ssh:h1>docker:envhop-/);
  expect(await refusal({ target: 'ssh:h2' })).toContain('denied ssh:h2');
  await person.must(['revoke', '--create', 'ssh:h1']);
  expect(await saved()).toEqual(['unconfined', 'deny', 'deny']);
  expect(await refusal()).toContain('needs a grant');
  expect(await person.listed()).toEqual([]);
  const asAgent = await person.envhop(['mcp', ...CREATE], { env: { ENVHOP_AGENT: 'x' } });
  expect(asAgent.stderr).toContain('Only the person can use --create');
});

test('one question creates, enters and brings; the lease ends with the run, and a resume offers a new one', async (context) => {
  needs(context, 'docker');
  const person = newLessee(context, TEMPLATES);
  const project = newProject(person);
  const questions = [];
  const answer = ({ message }) => questions.push(message) && { action: 'accept', content: { allow: 'once' } };
  const mcp = await newMcp({ person, flags: [], answer });
  const as = { thread: 'main' };
  const wrong = await mcp.fails('env_switch', { ...IMAGE, bring: true, cwd: 'missing' }, as);
  const entered = await mcp.ok('env_switch', { ...IMAGE, bring: true }, as);
  const id = leaseIn(entered);
  expect(wrong).toContain(`${id} was created`);
  expect(entered).toContain('It is removed when its conversation ends');
  await mcp.ok('env_switch', { target: 'local' }, as);
  await mcp.ok('env_switch', { target: id }, as);
  expect(questions).toEqual([
    expect.stringMatching(/create a container on ssh:h1 from busybox, for at most 8h.*This sends the project/),
  ]);
  expect(await mcp.ok('env_list', {}, as)).toMatch(
    new RegExp(`leases:\n  ${id} \\(busybox, \\w+ left\\)\nTemplates for new leases:\n  plain \\(busybox\\)`),
  );
  const [run] = JSON.parse(await person.must(['status', '--json']));
  expect(run.leases).toMatchObject([{ id, thread: 'main', image: 'busybox', state: 'running' }]);

  // Nothing tells envhop of this change, so only the end of the run brings it home.
  await onHost('h1', `docker exec ${nameOf(id)} sh -c 'echo late >${run.threads[0].cwd}/late.txt'`);
  await mcp.quit();
  expect([project.read('late.txt'), await stateOf(id)]).toEqual(['late\n', '']);
  const log = await person.must(['log']);
  expect(log).toMatch(/\[ssh:h1\] grant create a container on ssh:h1 from busybox.*approved once/);
  expect(log).toMatch(new RegExp(`${id}] lease .*created.*${id}] lease .*its conversation ended`, 's'));

  const resumed = await newMcp({ person, flags: [], answer });
  expect(await resumed.fails('exec_command', { cmd: 'true' }, as)).toContain(
    `The lease ${id} has ended: its conversation ended. What was only there is gone. ` +
      'For a new one, call env_switch with {"target":"ssh:h1","image":"busybox","bring":true}.',
  );
  expect(questions).toHaveLength(1);
});

test("pass_env reaches a template's image and never the model's, and a job keeps its lease for a resume", async (context) => {
  needs(context, 'docker');
  const person = newLessee(context, `[targets."ssh:h1>docker:*"]\npass_env = ["HF_TOKEN"]\n${TEMPLATES}`);
  person.env.HF_TOKEN = 'twelve-chars';
  const as = { thread: 'main' };
  const passedIn = async (mcp, input) => {
    const result = await mcp.ok('env_switch', input, as);
    return { result, length: /length=(\d+)/.exec(await mcp.run('echo length=${#HF_TOKEN}', {}, as))[1] };
  };
  const mcp = await newMcp({ person, flags: CREATE });
  const chosen = await passedIn(mcp, IMAGE);
  const id = leaseIn(chosen.result);
  expect(chosen).toEqual({ length: '0', result: expect.stringContaining('Commands do not get HF_TOKEN') });
  await mcp.ok('env_jobs', { cmd: 'sleep 600', wait_s: 0 }, as);
  const trusted = await passedIn(mcp, { target: 'ssh:h1', template: 'trusted' });
  expect([trusted.length, await mcp.output('ls -d /data/bin', {}, as)]).toEqual(['12', '/data/bin']);
  await mcp.ok('exec_command', { cmd: 'sleep 600', yield_time_ms: 250 }, as);
  await mcp.quit();
  expect([await stateOf(id), await stateOf(leaseIn(trusted.result))]).toEqual(['running', '']);

  const engineId = await onHost('h1', `docker inspect --format '{{.Id}}' ${nameOf(id)}`);
  const byEngineId = `ssh:h1>docker:${engineId.slice(0, 12)}`;
  const resumed = await newMcp({ person, flags: [...CREATE, '--allow', byEngineId] });
  for (const target of [byEngineId, id]) expect((await passedIn(resumed, { target })).length).toBe('0');
  const own = await person.lease();
  expect(await resumed.fails('env_switch', { target: own }, as)).toContain('needs a grant');

  await onHost('h1', `docker stop -t 0 ${nameOf(id)}`);
  await expect
    .poll(async () => (await resumed.call('exec_command', { cmd: 'true' }, as)).text)
    .toMatch(/has stopped: something else stopped it.*envhop pull.*For a new one/);
  await resumed.quit();
  expect([await stateOf(id), await stateOf(own)]).toEqual(['', 'running']);
});

test("parallel subagents and the agent's shell share their conversation's limit", async (context) => {
  needs(context, 'docker');
  const person = newLessee(context, `max_leases = 3\n${TEMPLATES}`);
  const mcp = await newMcp({ person, flags: [...CREATE, '--allow', 'local'] });
  const inShell = async (cmd) => bodyOf(await mcp.run(cmd, { environment_id: 'local' }, { thread: 'main' }));
  expect(await inShell('envhop new ssh:h2 --image busybox')).toContain('Creating a lease in ssh:h2 needs a grant');
  expect(await inShell('envhop exec "$(envhop new ssh:h1 --image busybox)" -- echo entered')).toContain('entered\n');
  const meta = { 'x-codex-turn-metadata': { parent_thread_id: 'main' } };
  const results = await Promise.all([...'abcd'].map((thread) => mcp.call('env_switch', IMAGE, { thread, meta })));
  const full = results.filter(({ text }) => text.includes('holds as many leases as it may'));
  expect([full.length, results.filter(({ isError }) => !isError).length]).toEqual([2, 2]);
  const ids = (await person.listed()).map(({ id }) => id);
  await mcp.quit();
  expect(await Promise.all(ids.map((id) => stateOf(id)))).toEqual(['', '', '']);
});

test('a wait returns and goes on with the same lease, and one that is given up leaves nothing', async (context) => {
  needs(context, 'root');
  const person = newLessee(context);
  const { service, thread, told, enter } = await newConversation(person);
  const { repository, release } = await startRegistry('h1', context);
  const image = `${repository}:1`;
  const waitsForPull = () => enter(image, { leaseWaitMs: 50 }).catch(({ message }) => message);

  const cancelled = new AbortController();
  const interrupted = enter(image, { signal: cancelled.signal });
  await expect.poll(() => thread.waitingFor).toContain(`ssh:h1: Pulling ${image}`);
  cancelled.abort();
  await expect(interrupted).rejects.toMatchObject({ code: 'cancelled' });
  thread.beginTurn('1');
  await expect.poll(waitsForPull).toMatch(/Not switched yet\. Pulling .*again with the same arguments/s);
  thread.endTurn();
  await service.threads.events.idle();
  expect(told).toEqual(Array(2).fill('The request for a lease is withdrawn, and nothing is left of it.'));
  expect(await person.listed()).toEqual([]);

  await expect.poll(waitsForPull).toContain('Pulling');
  release();
  await enter(image);
  expect([thread.waitingFor, await countFrom(image)]).toEqual([undefined, 1]);
  await service.close();
  expect(await countFrom(image)).toBe(0);
});

test('a lease stays if its changes may not come home', async (context) => {
  needs(context, 'docker');
  const person = newLessee(context);
  const project = newProject(person);
  const { service, thread, told, enter } = await newConversation(person, { isReadOnly: () => true });
  const work = async (command) => {
    await enter('busybox', { bring: true, leaseWaitMs: 200_000 });
    const { target, cwd } = thread.place;
    await onHost('h1', `docker exec --workdir ${cwd} ${nameOf(target.id)} ${command}`);
    return target.id;
  };
  const [clean, changed, denied] = [await work('true'), await work('touch new'), await work('touch other')];
  await person.must(['deny', denied]);
  await service.close();
  expect(await Promise.all([clean, changed, denied].map((id) => stateOf(id)))).toEqual(['', 'running', 'running']);
  expect([project.read('new'), project.read('other')]).toEqual([undefined, undefined]);
  expect(told.join('\n')).toContain(`The lease ${changed} stays, since changes wait there`);
});
