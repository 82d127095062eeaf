import { describe, expect, test } from 'vitest';
import { addFile, PLAIN_MODEL } from '../../lab/agent.js';
import { newFolder, newWire, onHost, unique } from '../support/hosts.js';
import { openRuntime } from '../support/runtime.js';
import { FULL_ACCESS, newWorld } from '../support/world.js';

const NUMBERS = Array.from({ length: 900 }, (_, index) => `n${index + 1}`);
const print = (from, to) => `seq -f n%g ${from} ${to}`;
const wait = (file) => `until [ -e ${file} ]; do sleep .2; done`;

/** Prints before, during and after an outage, which begins between `a` and `b`, and ends between `c` and `d`. */
const IN_THREE_PARTS = `echo ran >>once; ${print(1, 300)}; touch a; ${wait('b')}; ${print(301, 600)}; touch c; ${wait('d')}; ${print(601, 900)}; exit 3`;

describe.for(['codex', 'shell'])('with the %s runtime', (runtime) => {
  async function behindWire() {
    const [world, wire, cwd] = [
      await newWorld({ top: FULL_ACCESS, model: PLAIN_MODEL }),
      await newWire('h1'),
      await newFolder('h1'),
    ];
    const args = ['--runtime', runtime, '--target', wire.id, '--target-cwd', cwd, 'exec'];
    const there = (command) => onHost('h1', `cd ${cwd}; ${command}`);
    const until = (file) => there(wait(file));
    const linkIs = (state) =>
      expect.poll(async () => (await world.envhop(['status'])).stdout).toContain(`link ${state}`);
    return { world, wire, args, there, until, linkIs };
  }

  test('after a cut, a command has run once, its output is whole, and a terminal has kept its state', async () => {
    const { world, wire, args, there, until, linkIs } = await behindWire();
    await world.codex(args, async (agent) => {
      const untilEnd = async (started, keys) => {
        const session = Number(/session ID (\d+)/.exec(started)?.[1]);
        let said = keys ? await agent.type(session, keys) : started;
        while (!said.includes('exited with code')) said += await agent.type(session, '');
        return said;
      };
      const terminal = await agent.shell('read a; read b; echo "got $a$b"', { tty: true, yield_time_ms: 250 });
      await agent.type(Number(/session ID (\d+)/.exec(terminal)[1]), 'one\n');

      const started = agent.shell(IN_THREE_PARTS);
      await until('a');
      wire.setDown(true);
      wire.cut();
      await there('touch b');
      await Promise.all([until('c'), linkIs('lost')]);
      wire.setDown(false);
      await linkIs('up');
      await there('touch d');
      const said = await untilEnd(await started);
      expect([said.match(/^n\d+$/gm), /code (\d+)/.exec(said)[1]]).toEqual([NUMBERS, '3']);
      expect(await untilEnd(terminal, 'two\n')).toContain('got onetwo');
      await agent.patch(addFile('after', 'patched'));
      expect(await agent.shell('cat once after')).toMatch(/Output:\nran\npatched\n$/);
    });
  });

  test('after envhop is killed, jobs lists, tails and ends the command', async () => {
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

// Both in one test, since it takes many seconds to notice a link that is only silent.
test('after a freeze, a command of either runtime has run once and its output is whole', async () => {
  const wire = await newWire('h1');
  const runs = [];
  for (const kind of ['codex', 'shell']) {
    const [{ start, remote }, cwd] = [await openRuntime(kind, wire.id), await newFolder('h1')];
    const command = await start(`cd ${cwd}; ${IN_THREE_PARTS}`);
    runs.push({ command, remote, there: (script) => onHost('h1', `cd ${cwd}; ${script}`) });
  }
  const inEach = (script) => Promise.all(runs.map(({ there }) => there(script)));
  const outages = () => runs.map(({ remote }) => Boolean(remote.connection.reconnector.outage));
  await inEach(wait('a'));
  wire.setDown(true);
  wire.freeze();
  await inEach(`touch b; ${wait('c')}`);
  await expect.poll(outages).toEqual([true, true]);
  wire.setDown(false);
  await expect.poll(outages).toEqual([false, false]);
  expect(await inEach('touch d; cat once')).toEqual(['ran', 'ran']);
  for (const { command } of runs) expect(await command.result).toEqual({ exit: 3, output: `${NUMBERS.join('\n')}\n` });
});
