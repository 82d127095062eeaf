import { describe, expect, test } from 'vitest';
import { addFile, PLAIN_MODEL } from '../../lab/agent.js';
import { needs, newFolder, newWire, onHost, unique } from '../support/hosts.js';
import { FULL_ACCESS, newWorld } from '../support/world.js';

const numbers = (count) => Array.from({ length: count }, (_, index) => `n${index + 1}`);

describe.for(['codex', 'shell'])('with the %s runtime', (runtime) => {
  async function behindWire() {
    const [world, wire, cwd] = [
      await newWorld({ top: FULL_ACCESS, model: PLAIN_MODEL }),
      await newWire('h1'),
      await newFolder('h1'),
    ];
    const args = ['--runtime', runtime, '--target', wire.id, '--target-cwd', cwd, 'exec'];
    const there = (command) => onHost('h1', `cd ${cwd}; ${command}`);
    const until = (file) => there(`until [ -e ${file} ]; do sleep .05; done`);
    const linkIs = (state) =>
      expect.poll(async () => (await world.envhop(['status'])).stdout).toContain(`link ${state}`);
    return { world, wire, args, there, until, linkIs };
  }

  test.for(['cut', 'freeze'])('after a %s, a command has run once and its output is whole', async (fault) => {
    const { world, wire, args, there, until, linkIs } = await behindWire();
    const print = (from, to) => `seq -f n%g ${from} ${to}`;
    const wait = (file) => `until [ -e ${file} ]; do sleep .05; done`;
    const command = `echo ran >>once; ${print(1, 300)}; touch a; ${wait('b')}; ${print(301, 600)}; touch c; ${wait('d')}; ${print(601, 900)}; exit 3`;
    await world.codex(args, async (agent) => {
      let said = agent.shell(command);
      await until('a');
      wire.setDown(true);
      wire[fault]();
      await there('touch b');
      await Promise.all([until('c'), linkIs('lost')]);
      wire.setDown(false);
      await linkIs('up');
      await there('touch d');
      said = await said;
      const session = Number(/session ID (\d+)/.exec(said)?.[1]);
      while (!said.includes('exited with code')) said += await agent.type(session, '');
      expect([said.match(/^n\d+$/gm), /code (\d+)/.exec(said)[1]]).toEqual([numbers(900), '3']);
      await agent.patch(addFile('after', 'patched'));
      expect(await agent.shell('cat once after')).toMatch(/Output:\nran\npatched\n$/);
    });
  });

  test('a terminal keeps its state across a cut', async () => {
    const { world, wire, args } = await behindWire();
    await world.codex(args, async (agent) => {
      const started = await agent.shell('read a; read b; echo "got $a$b"', { tty: true, yield_time_ms: 250 });
      const session = Number(/session ID (\d+)/.exec(started)[1]);
      await agent.type(session, 'one\n');
      wire.cut();
      await agent.shell('true');
      let said = await agent.type(session, 'two\n');
      while (!said.includes('exited with code')) said += await agent.type(session, '');
      expect(said).toContain('got onetwo');
    });
  });

  test('after envhop is killed, jobs lists, tails and ends the command', async (context) => {
    needs(context, 'root');
    const { world, args, there, until } = await behindWire();
    const word = unique('word');
    const { prompt } = world.model.turn((agent) =>
      agent.shell(`echo $$ >pid; touch a; while sleep .1; do echo ${word}; done`),
    );
    const { child, result } = world.start(['envhop', 'codex', ...args, prompt]);
    await until('a');
    child.kill('SIGKILL');
    await result;
    const jobs = JSON.parse((await world.envhop(['jobs', '--json'])).stdout).filter(({ command }) =>
      command.includes(word),
    );
    expect(jobs).toMatchObject([{ state: 'running' }]);
    await expect
      .poll(async () => (await world.envhop(['jobs', 'tail', jobs[0].id])).stdout)
      .toContain(`${word}\n${word}\n`);
    expect((await world.envhop(['jobs', 'end', jobs[0].id])).code).toBe(0);
    await expect.poll(() => there('ps -o stat= -p $(cat pid) || :')).toMatch(/^Z?$/);
  });
});
