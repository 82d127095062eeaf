import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, describe, expect, test } from 'vitest';
import { writeScript } from '../../lab/programs.js';
import { needs } from '../support/hosts.js';
import { PASSWORD, useLoginHost } from '../support/login-host.js';
import { inTerminal } from '../support/terminal.js';
import { newSshPerson } from './support.js';

const host = useLoginHost();

describe('a host on the way that asks', () => {
  beforeEach((context) => needs(context, 'root', 'tmux'));

  test('about its key, a password and a second factor is answered at the prompts of ssh itself', async () => {
    const knownHosts = `UserKnownHostsFile ${host.homeOf('twice')}.known`;
    const person = newSshPerson({ far: host.as('twice', knownHosts) });
    const terminal = inTerminal(person, `ssh -t far.envhop 'tty; id -un'`);
    await terminal.answer(/ssh:twice\S+ asks: .*fingerprint is SHA256.*\(yes\/no[^\n]*$/s, 'yes');
    await terminal.answer(/\? yes\n.*password:$/, 'wrong');
    await terminal.answer(/try again.\n.*password:$/, PASSWORD);
    await terminal.answer(/Password:$/, PASSWORD);
    await terminal.sees(/Password:\n\/dev\/pts\/\d+\ntwice\n(Connection .*\n)?exited with 0$/);
    expect(terminal.screen()).not.toMatch(/s3cret|wrong/);
    expect(host.count(/Accepted .* twice/)).toBe(1);
  });

  test("is answered in an editor's dialog, and never under BatchMode or by an agent", async () => {
    const id = host.as('secret');
    const { ssh, envhop, home } = newSshPerson({ far: id });
    writeScript(join(home, 'dialog'), 'printf "%s\\n" "$TYPED"');
    const env = { SSH_ASKPASS: join(home, 'dialog'), SSH_ASKPASS_REQUIRE: 'force', TYPED: PASSWORD };
    expect(await ssh(['far.envhop', 'id -un'], { env })).toMatchObject({ code: 0, stdout: 'secret\n' });

    const failure = (words) => ({ code: 255, stderr: expect.stringContaining(words) });
    expect(await ssh(['-o', 'BatchMode=yes', 'far.envhop', 'true'])).toMatchObject(failure('told not to ask'));
    await envhop(['allow', id]);
    const agent = { ENVHOP_AGENT: '/no/launcher' };
    expect(await ssh(['far.envhop', 'true'], { env: agent })).toMatchObject(failure('Run this in a terminal'));
    expect(host.count(/Failed password for secret/)).toBe(0);
  });
});

test('the block covers its own hosts alone, and doctor notices what comes before it', async () => {
  const {
    ssh,
    envhop,
    sshConfig: { file, block },
    home,
  } = newSshPerson({ box: 'ssh:h1', gpu: 'ssh:h1+docker:app' });
  const doctor = async () => {
    const checks = JSON.parse((await envhop(['doctor', '--json'])).stdout);
    return checks.filter(({ subject }) => subject === 'ssh hosts');
  };
  const withBlock = readFileSync(file, 'utf8');
  const habits = `ControlMaster auto\nControlPath ${home}/%C\nForwardAgent yes\n`;
  writeFileSync(file, withBlock.replace(block, block + habits));
  const { stdout: ofOtherHost } = await ssh(['-G', 'h1']);
  expect(ofOtherHost).toMatch(/^forwardagent yes$/m);
  expect(ofOtherHost).toMatch(/^stricthostkeychecking ask$/m);
  expect(await doctor()).toEqual([{ subject: 'ssh hosts', state: 'ok', detail: 'box.envhop, gpu.envhop' }]);

  writeFileSync(file, `Host *\n${habits.replace('%C', 'socket')}${withBlock}`);
  const overridden = (option) => ({
    state: 'fail',
    detail: expect.stringMatching(`^${option} is `),
    advice: expect.stringContaining('to the top'),
  });
  expect(await doctor()).toMatchObject([overridden('ControlPath'), overridden('ForwardAgent')]);
});
