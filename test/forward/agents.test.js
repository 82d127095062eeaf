import { describe, test } from 'vitest';
import { envhopCall } from '../../lab/agent.js';
import { newClaudeWorld } from '../support/claude-world.js';
import { needs, onHost } from '../support/hosts.js';
import { newMcp, sessionOf } from '../support/mcp.js';
import { ALLOW_ALL, FULL_ACCESS, newPerson, newWorld } from '../support/world.js';
import { freePort, get, isOpen, portIn, serve, startForward } from './support.js';

/** Serves one word until it is ended, or for longer than a test may take. */
const server = (port) =>
  `perl -MIO::Socket -e 'alarm 400; $s = IO::Socket::INET->new(LocalAddr => "127.0.0.1:${port}", Listen => 9, Reuse => 1); ` +
  `$| = 1; print "up\\n"; while ($c = $s->accept) { 1 until <$c> !~ /\\S/; print $c "HTTP/1.0 200 OK\\r\\n\\r\\npage"; close $c }'`;

const inBackground = (port) => `${server(port)} >log.${port} 2>&1 & until grep -qs up log.${port}; do sleep 0.1; done`;

const noteOn = (port) =>
  `A command now listens on port ${port} in ssh:h1. To let the person open it, call env_forward.`;

describe.concurrent('env_forward', () => {
  test('opens, lists, reuses and closes a forward, and a denial ends it', async (context) => {
    const { expect } = context;
    const mcp = await newMcp({ flags: ['--allow', 'ssh:h1'] }, context);
    const port = await freePort();
    expect(await mcp.ok('env_forward', { port })).toContain('needs no forward');
    expect(await mcp.fails('env_forward', { port, environment_id: 'ssh:h2' })).toContain('needs a grant');
    expect(await mcp.fails('env_forward', { port: 70_000 })).toContain('Invalid arguments');
    expect(await mcp.fails('env_forward', { port, reverse: true })).toContain('Invalid arguments');

    const early = await mcp.ok('env_forward', { port, environment_id: 'ssh:h1' });
    expect(early).toMatch(/^\[ssh:h1\] http:\/\/localhost:\d+ leads to .* Nothing listens there yet/);
    const local = portIn(early);
    await mcp.ok('env_switch', { target: 'ssh:h1' });
    expect(await mcp.run(inBackground(port))).not.toContain('env_forward');
    expect(await get(local)).toBe('page');
    const line = `http://localhost:${local} leads to port ${port} in ssh:h1`;
    expect(await mcp.ok('env_forward', { port })).toBe(`[ssh:h1] ${line}.`);
    expect(await mcp.ok('env_status')).toContain(line);
    const [{ forwards }] = JSON.parse((await mcp.person.envhop(['status', '--json'])).stdout);
    expect(forwards).toMatchObject([{ target: 'ssh:h1', targetPort: port, localPort: local, reverse: false }]);

    await mcp.ok('env_forward', { port, close: true });
    expect(await isOpen(local)).toBe(false);
    expect(await mcp.fails('env_forward', { port, close: true })).toContain('No forward leads');
    const again = portIn(await mcp.ok('env_forward', { port }));
    await mcp.person.envhop(['deny', 'ssh:h1']);
    await expect.poll(() => isOpen(again)).toBe(false);
    const log = (await mcp.person.envhop(['log'])).stdout.match(/(?<=forward http.*→ ).*/g);
    expect(log).toEqual(['opened', 'closed', 'opened', 'closed by a denial']);
  });

  test('a resumed forward needs its grant again, and a denial between two runs ends it', async (context) => {
    const { expect } = context;
    const person = newPerson(context);
    const [one, two] = [{ thread: 'one' }, { thread: 'two' }];
    const page = (socket) => socket.once('data', () => socket.end('HTTP/1.0 200 OK\r\n\r\npage'));
    const port = await freePort();
    await startForward(newPerson(context), [
      'ssh:h1',
      '--reverse',
      `${port}:${await serve(page, '127.0.0.1', context)}`,
    ]);
    const first = await newMcp({ person, flags: ['--allow', 'ssh:h1'] }, context);
    const local = portIn(await first.ok('env_forward', { port, environment_id: 'ssh:h1' }, one));
    expect(await first.ok('env_status', {}, two)).not.toContain('leads to');
    await first.close();

    const second = await newMcp({ person, flags: [] }, context);
    await expect.poll(() => second.ok('env_status', {}, one)).toContain(`http://localhost:${local} leads to`);
    await expect(get(local)).rejects.toThrow();
    expect((await person.envhop(['status'])).stdout).toContain('needs a grant');
    await person.envhop(['allow', 'ssh:h1']);
    await expect.poll(() => get(local)).toBe('page');
    await second.close();

    await person.envhop(['deny', 'ssh:h1']);
    const third = await newMcp({ person, flags: [] }, context);
    await third.call('env_status', {}, one);
    // This waits for the forwards to be restored.
    expect(await third.fails('env_forward', { port, close: true, environment_id: 'ssh:h1' }, one)).toContain(
      'No forward',
    );
    expect(await isOpen(local)).toBe(false);
  });

  test("a result names each new port once, and never another program's", async (context) => {
    const { expect } = context;
    needs(context, 'linux');
    const mcp = await newMcp({ flags: [...ALLOW_ALL, '--target', 'ssh:h1'] }, context);
    const [quick, slow, foreign] = [await freePort(), await freePort(), await freePort()];
    const pid = await onHost('h1', `${inBackground(foreign)}; echo $!`);
    context.onTestFinished(() => onHost('h1', `kill ${pid}`));
    expect(await mcp.run(inBackground(quick))).toBe(`[ssh:h1] exit 0\n${noteOn(quick)}`);
    expect(await mcp.run('true &')).toBe('[ssh:h1] exit 0');

    // Nothing in this command line says that it starts a server.
    await mcp.ok('write_file', { path: `later.${slow}`, content: `sleep 1; ${server(slow)}` });
    const started = await mcp.run(`sh later.${slow}`, { yield_time_ms: 0 });
    expect(started).not.toContain('env_forward');
    const seen = await mcp.typeUntil(sessionOf(started), '', /env_forward/);
    expect(seen.match(/A command now.*/g)).toEqual([noteOn(slow)]);
  });

  test('Codex hears of the port, and its forward ends with the run and is back on resume', async (context) => {
    const { expect } = context;
    const world = await newWorld({ top: FULL_ACCESS }, newPerson(context));
    const [port, second] = [await freePort(), await freePort()];
    let local;
    const first = await world.exec(async (agent) => {
      await agent.switch('ssh:h1');
      await agent.shell(inBackground(port));
      if (process.platform === 'linux') expect(agent.told).toContain(noteOn(port));
      // No hook follows this one, which is still running.
      await agent.shell(server(second), { yield_time_ms: 1000 });
      const toldAfterStep = async () => (await agent.status()) && agent.told;
      if (process.platform === 'linux') await expect.poll(toldAfterStep).toContain(noteOn(second));
      local = portIn(await agent.call(envhopCall('env_forward', { port })));
      expect(await get(local)).toBe('page');
    });
    expect(first.stderr).toContain(`http://localhost:${local} leads to port ${port} in ssh:h1`);
    expect(await isOpen(local)).toBe(false);
    await world.resume(first, async (agent) => {
      await agent.shell(`rm log.${port}; ${inBackground(port)}`);
      expect(await get(local)).toBe('page');
    });
  });

  test('Claude Code hears of the port, and its forward is back on resume', async (context) => {
    const { expect } = context;
    const world = await newClaudeWorld({ person: newPerson(context) });
    const flags = [...ALLOW_ALL, '--permission-mode=manual', '--allowedTools=mcp__envhop'];
    const port = await freePort();
    let local;
    const { thread } = await world.claude([...flags, '--target', 'ssh:h1'], async (agent) => {
      const result = await agent.exec(inBackground(port));
      if (process.platform === 'linux') expect(result).toContain(noteOn(port));
      local = portIn(await agent.envhop('env_forward', { port }));
      expect(await get(local)).toBe('page');
    });
    expect(await isOpen(local)).toBe(false);
    await world.claude([...flags, '--resume', thread], async (agent) => {
      await agent.exec(`rm log.${port}; ${inBackground(port)}`);
      expect(await get(local)).toBe('page');
    });
  });
});
