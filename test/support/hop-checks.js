// What every kind of hop has to do, checked against its real engine.
import { randomBytes } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { addFile } from '../../lab/agent.js';
import { shellWord } from '../../lab/programs.js';
import { Machines } from '../../src/machine/machines.ts';
import { echoUpTo, readAll, serve, startForward } from '../forward/support.js';
import { newClaudeWorld } from './claude-world.js';
import { needs, unique, WHERE } from './hosts.js';
import { mcpIn, sessionOf } from './mcp.js';
import { inTerminal } from './terminal.js';
import { FULL_ACCESS, newPerson, newWorld } from './world.js';

/** Machines in the test's own process, with the person's environment. */
export function machinesOf({ env }, options) {
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  const machines = new Machines({ connectSeconds: 30, mayPrompt: false, ...options });
  onTestFinished(() => machines.close().finally(vi.unstubAllEnvs));
  return machines;
}

/** Expects that the target cannot be reached, and returns the reason given. */
export async function refusal(person, id, options) {
  const { code, stdout, stderr } = await person.envhop(['exec', id, '--', 'echo', 'ran'], options);
  expect({ code, stdout, stderr }).toEqual({ code: 255, stdout: '', stderr: expect.stringMatching(/^envhop: .*\n$/) });
  return stderr;
}

/** The ids that `envhop targets` lists, with their notes. */
export async function listed(person, ...args) {
  const rows = JSON.parse((await person.envhop(['targets', '--json', ...args])).stdout);
  return Object.fromEntries(rows.map(({ id, note }) => [id, note]));
}

/** `place` returns the target's `id`, the `name` that LAB_HOST has there, and the `person` who can reach it. */
export function checkHop(place) {
  const arrive = () => ({ person: newPerson(), ...place() });

  test('exec carries words, 5 MB of any bytes and the exit code, and stderr holds only what the command wrote', async () => {
    const { person, id } = arrive();
    const input = randomBytes(5 << 20);
    const word = `it's "$HOME" \\ -- 日本\n`;
    const script = '[ -t 0 ] || [ -t 1 ] || cat; printf %s "$1" >&2; exit 7';
    const { bytes, stderr, code } = await person.envhop(['exec', id, '--', 'sh', '-c', script, 'sh', word], { input });
    expect({ code, stderr, whole: bytes.equals(input) }).toEqual({ code: 7, stderr: word, whole: true });
  });

  test('cp takes a folder there and back', async () => {
    const { person, id } = arrive();
    const [there, bytes] = [`${id}:/tmp/${unique('copy')}`, randomBytes(1 << 20)];
    mkdirSync(join(person.project, 'out'));
    writeFileSync(join(person.project, 'out/a b'), bytes);
    const both = `envhop cp out ${shellWord(there)} && envhop cp ${shellWord(there)} back`;
    expect(await person.shell(both)).toMatchObject({ code: 0, stderr: '' });
    expect(readFileSync(join(person.project, 'back/a b')).equals(bytes)).toBe(true);
  });

  test('a signal to exec reaches the command, whose last words arrive', async () => {
    const { person, id } = arrive();
    const script = 'trap "echo bye; exit 9" INT; printf up; while :; do sleep 1; done';
    const { child, result } = person.start(['envhop', 'exec', id, '--', 'sh', '-c', script]);
    child.stdout.once('readable', () => child.kill('SIGINT'));
    expect(await result).toMatchObject({ code: 9, stdout: 'upbye\n', stderr: '' });
  });

  test("shell is a terminal that resizes, and ends with the shell's code and no word of the client's", async (context) => {
    needs(context, 'tmux');
    const { person, id, name } = arrive();
    const terminal = inTerminal(person, `envhop shell ${shellWord(id)}`);
    // An interactive shell's own loop misses a Ctrl-C that comes just as a command ends.
    await terminal.answer(/[#$]$/, `${WHERE}; sh -c 'trap exit INT; while sleep .1; do stty size; done'`);
    await terminal.sees(new RegExp(`at:${name}\n(.*\n)*50 150`));
    terminal.tmux('resize-window', '-x', '100', '-y', '30');
    await terminal.sees('30 100');
    terminal.press('C-c');
    await terminal.answer(/[#$]$/, 'exit 7');
    await terminal.sees(/exit 7\n(logout\n|exit\n)?exited with 7$/);
  });

  test('the MCP tools run there: a command with no terminal, one with, and files', async () => {
    const { person, id, name } = arrive();
    const mcp = await mcpIn(id, { person, flags: ['--allow', id] });
    expect(await mcp.run(`${WHERE}; [ -t 1 ] || exit 7`)).toBe(`[${id}] exit 7\nat:${name}\n`);
    await mcp.ok('write_file', { path: 'a b', content: 'one\n' });
    await mcp.ok('edit_file', { path: 'a b', old_string: 'one', new_string: 'two' });
    expect(await mcp.output('cat a*')).toBe('two');
    const cmd = 'read -r a; test -t 1 && echo "got $a"; exit 3';
    const session = sessionOf(await mcp.ok('exec_command', { cmd, tty: true, yield_time_ms: 0 }));
    expect(await mcp.typeUntil(session, 'hi\n', /exit 3/)).toContain('got hi');
  });

  test('a forward leads to its loopback, where a reverse forward leads back', async () => {
    const { person, id } = arrive();
    const bytes = randomBytes(3 << 20);
    const [there] = (await startForward(person, [id, '--reverse', `${await serve(echoUpTo(bytes.length))}`])).ports;
    const sockets = await person.envhop(['exec', id, '--', 'cat', '/proc/net/tcp']);
    expect(sockets.stdout).toContain(`0100007F:${there.toString(16).toUpperCase().padStart(4, '0')} 00000000:0000 0A`);
    const [here] = (await startForward(person, [id, `${there}`])).ports;
    const caller = connect(here, '127.0.0.1');
    caller.write(bytes);
    expect((await readAll(caller)).equals(bytes)).toBe(true);
  });

  test('Claude Code switches there', async () => {
    const { person, id, name } = arrive();
    const world = await newClaudeWorld({ person });
    await world.claude(['--allow', id, '--allowedTools=mcp__envhop'], async (agent) => {
      await agent.switch(id);
      expect(await agent.exec(WHERE)).toContain(`[${id}] exit 0\nat:${name}`);
    });
  });

  test("Codex's own tools run there, and again after a resume", async () => {
    const { person, id, name } = arrive();
    const world = await newWorld({ top: FULL_ACCESS }, person);
    const file = `/tmp/${unique('note')}`;
    const { thread } = await world.codex(['--allow', id, 'exec'], async (agent) => {
      expect(await agent.switch(id)).toContain(`[${id}] Switched.`);
      await agent.patch(addFile(file, 'kept'));
    });
    await world.codex(['--allow', id, 'exec', 'resume', thread], async (agent) => {
      expect(await agent.shell(`${WHERE}; cat ${file}`)).toContain(`at:${name}\nkept`);
    });
  });
}
