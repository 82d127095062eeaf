import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { beforeEach, describe, expect, test } from 'vitest';
import { writeScript } from '../../lab/programs.js';
import { readLine } from '../../src/link/logins/read-line.ts';
import { newClaudeWorld } from '../support/claude-world.js';
import { needs } from '../support/hosts.js';
import { PASSWORD, useLoginHost } from '../support/login-host.js';
import { newMcp } from '../support/mcp.js';
import { inTerminal } from '../support/terminal.js';
import { openTui } from '../support/tui.js';
import { ALLOW_ALL, FULL_ACCESS, newPerson, newWorld } from '../support/world.js';

const host = useLoginHost();

describe('a host that asks', () => {
  beforeEach((context) => needs(context, 'root', 'tmux'));

  test('about its key, a password and a second factor gets each answer once, for all streams', async () => {
    const person = newPerson();
    const id = host.as('twice', `UserKnownHostsFile ${person.home}/known_hosts`);
    const terminal = inTerminal(person, `envhop shell ${id} -- sh -c 'tty; id -un'`);
    await terminal.answer(/asks you.*fingerprint is SHA256.*\(yes\/no[^\n]*$/s, 'yes');
    await terminal.answer(/\? yes\n.*password:$/, 'wrong');
    await terminal.answer(/password:\nPermission denied, please try again.\n.*password:$/, PASSWORD);
    await terminal.answer(/Password:$/, PASSWORD);
    await terminal.sees(/Password:\n\/dev\/pts\/\d+\ntwice\nexited with 0$/);
    expect(terminal.screen()).not.toMatch(/s3cret|wrong/);
    expect(readFileSync(`${person.home}/known_hosts`, 'utf8')).toMatch(/^asking ssh-ed25519 /);
    expect(host.count(/Accepted .* twice/)).toBe(1);
  });

  test('behind another host is answered here, and the piped input stays whole', async () => {
    const id = `ssh:h1+ssh:secret@${host.address}:${host.port}`;
    const terminal = inTerminal(newPerson(), `echo piped | envhop exec ${id} -- cat`);
    await terminal.answer(/ssh:h1>ssh:secret@.* asks you.*yes\/no/s, 'yes');
    await terminal.answer(/password:$/, PASSWORD);
    await terminal.sees(/password:\npiped\nexited with 0$/);
  });

  test('is sent nothing when the person declines, and is not asked again for the next target behind it', async () => {
    const id = host.as('secret');
    const terminal = inTerminal(
      newPerson(),
      `envhop exec --parallel 1 --each ${id}+docker:one ${id}+docker:two -- true`,
    );
    await terminal.sees(/password:$/);
    terminal.press('C-c');
    await terminal.sees(/docker:one.*gave no answer.*docker:two.*gave no answer.*exited with 255/s);
    expect(host.count(/Failed password for secret/)).toBe(0);
  });

  test("with no terminal uses the person's own dialog, or fails at once", async () => {
    const { envhop, home } = newPerson();
    const args = ['exec', host.as('secret'), '--', 'id', '-un'];
    expect(await envhop(args)).toMatchObject({ code: 255, stderr: expect.stringContaining('Run this in a terminal') });
    writeScript(join(home, 'dialog'), 'printf "%s\\n" "$TYPED"');
    const env = { SSH_ASKPASS: join(home, 'dialog'), DISPLAY: ':0', TYPED: PASSWORD };
    expect(await envhop(args, { env })).toMatchObject({ code: 0, stdout: 'secret\n' });
  });

  test("under Codex's TUI is answered past the model, once for the whole connection", async () => {
    const world = await newWorld({ top: FULL_ACCESS });
    const [id, tui] = [host.as('secret'), await openTui(world, ALLOW_ALL)];
    const before = host.count(/Accepted .* secret/);
    const turn = await tui.begin(async (agent) => {
      await agent.switch(id);
      expect(await agent.shell('id -un; tty', { tty: true })).toMatch(/secret\s+\/dev\/pts/);
    });
    await tui.sees(/asks you.*password:/s);
    tui.tmux('send-keys', '-l', `${PASSWORD}\r`);
    await turn.done();
    await tui.turn(async (agent) => expect(JSON.stringify(agent.body) + tui.screen()).not.toContain('s3cret'));
    expect(host.count(/Accepted .* secret/)).toBe(before + 1);
  });

  test('under Claude Code is answered past the model too', async () => {
    const world = await newClaudeWorld();
    const id = host.as('secret');
    const { prompt } = world.model.turn(async (agent) => {
      await agent.switch(id);
      expect(await agent.exec('id -un')).toContain('exit 0\nsecret');
      return `It leaked: ${agent.told.includes('s3cret')}`;
    });
    const terminal = inTerminal(world, `envhop claude --allow ${id} --allowedTools=mcp__envhop '${prompt}'`);
    await terminal.answer(/asks you.*password:/s, PASSWORD);
    await terminal.sees('It leaked: false');
    expect(terminal.screen()).not.toContain('s3cret');
  });

  test('under an MCP client with no terminal is answered through envhop login', async () => {
    const [mcp, target] = [await newMcp(), host.as('secret')];
    expect(await mcp.fails('env_switch', { target })).toContain('`envhop login`');
    const terminal = inTerminal(mcp.person, 'envhop login');
    await terminal.answer(/password:$/, PASSWORD);
    await terminal.sees('exited with 0');
    expect(await mcp.output('id -un', { environment_id: target })).toBe('secret');
  });

  test("is not answered on an agent's terminal", async () => {
    const id = host.as('secret');
    const terminal = inTerminal(newPerson(), `envhop allow ${id}; ENVHOP_AGENT=/none envhop exec ${id} -- true`);
    await terminal.sees(/it asks for a password.*exited with 255/s);
  });
});

describe('an account', () => {
  beforeEach((context) => needs(context, 'root'));

  test.for([
    ['fish', '.config/fish/config.fish', 'printf hello; status is-login; and set -x PATH $PATH ~/tools'],
    ['tcsh', '.login', 'printf hello; setenv PATH "${PATH}:$HOME/tools"'],
    ['hijacked', '.profile', 'PATH=$PATH:$HOME/tools'],
  ])('of the kind %s works, and programs are found through its profile', async ([user, profile, line]) => {
    const home = host.homeOf(user);
    for (const folder of ['tools', '.config/fish']) mkdirSync(join(home, folder), { recursive: true });
    writeFileSync(join(home, profile), `${line}\n`);
    writeFileSync(join(home, '.bashrc'), 'exec zsh\n');
    writeScript(join(home, 'tools/only-here'), 'echo $((1+1)) "$@"; cat');
    const result = await newPerson().envhop(['exec', host.as(user), '--', 'only-here', '!a\\\\\nb'], { input: 'in' });
    expect(result).toMatchObject({ code: 0, stdout: '2 !a\\\nb\nin', stderr: '' });
    const mcp = await newMcp({ flags: ['--target', host.as(user)] });
    await mcp.ok('write_file', { path: '~/note', content: 'plain' });
    expect(await mcp.output('only-here $((2+2)) <~/note')).toBe('2 4\nplain');
    expect(await mcp.output('echo $((2+3))', { tty: true })).toBe('5');
  });

  test('whose login file never returns fails within the deadline, naming that cause', async () => {
    writeFileSync(join(host.homeOf('stuck'), '.bashrc'), 'cat >/dev/null\n');
    const { envhop, env } = newPerson();
    mkdirSync(env.ENVHOP_HOME);
    writeFileSync(join(env.ENVHOP_HOME, 'config.toml'), 'connect_timeout = 1');
    // The login itself may take its time on a busy machine.
    const id = host.as('stuck', 'ConnectTimeout 60');
    expect((await envhop(['exec', id, '--', 'true'])).stderr).toMatch(
      /no shell answered within 1 s.*no login file waits/,
    );
  });
});

test.for([
  ['abx\x7fc\r', 'abc'],
  ['junk\x15é日\n', 'é日'],
  ['\x1b[I\x1b[200~pasted\x1b[201~\x1b[A\r', 'pasted'],
  ['\x1b[97:65;2u\x1b[97;1:3u\x1b[57441;2u\x1b[27;2;66~\x1b[13u', 'AB'],
  ['abc\x1b[99;5u', undefined],
  ['abc\x04', undefined],
])('the keys %j, as a paused TUI leaves them, answer %j', async ([keys, answer]) => {
  const keyboard = new PassThrough({ encoding: 'utf8' }).end(keys);
  expect(await readLine(keyboard, () => {})).toBe(answer);
});
