// When envhop looks for new ports, and which results wait for that. The machine and the clock are stand-ins.
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { LOCAL, parseTarget } from '../../src/hops/target.ts';
import { mayStartServer } from '../../src/threads/ports/may-start-server.ts';
import { NewPorts } from '../../src/threads/ports/new-ports.ts';

test.for([
  'python3 -m http.server 8000',
  './run.sh >log 2>&1 &',
  '(./run.sh &) && sleep 1',
  "sh -c './run.sh &'",
  'cd site && httpd -p 8080',
  'nohup ./run.sh',
  'tensorboard --logdir runs --port 6006',
  'pg_ctl -D data start',
  './start-all.sh',
  'redis-server --daemonize yes',
  "tmux new -d './run.sh'",
])('%s may start a server', (line) => expect(mayStartServer(line)).toBe(true));

test.for([
  'true',
  'make test 2>&1 | tail -n 20 && echo done',
  'cat src/server.ts',
  "rg -n 'start|serve' src | head -n 40",
  "sed -n '10,20p' observer.py; git log -p 1234",
  "curl -s 'http://localhost:8000/?a=1&b=2'",
  "cat >server.py <<'END'\nserve(port=8000)\nEND",
])('%s starts no server', (line) => expect(mayStartServer(line)).toBe(false));

describe('NewPorts', () => {
  const [thread, target] = [{}, parseTarget('ssh:box')];
  let [machine, newPorts] = [];
  beforeEach(() => {
    vi.useFakeTimers();
    machine = { isConnected: true, ports: [], looks: 0, lookMs: 10 };
    machine.markedPorts = async () => {
      machine.looks++;
      await new Promise((resolve) => setTimeout(resolve, machine.lookMs));
      return { ports: machine.ports, hasProcesses: machine.ports.length > 0 };
    };
    newPorts = new NewPorts({ to: () => machine }, { use: () => 'allowed' }, { list: () => [] });
  });
  afterEach(() => vi.useRealTimers());

  /** Returns the notes of its result, and how long that had to wait for them. */
  async function run(line, ms, { where = target, atEnd } = {}) {
    newPorts.watch(thread, where, line);
    await vi.advanceTimersByTimeAsync(ms);
    atEnd?.();
    const ended = performance.now();
    let result;
    newPorts.take(thread).then((notes) => (result = { notes, waited: performance.now() - ended }));
    for (await vi.advanceTimersByTimeAsync(0); !result; ) await vi.advanceTimersByTimeAsync(1);
    return result;
  }
  const NOTHING = { notes: [], waited: 0 };
  const listen = () => (machine.ports = [8000]);
  const told = { notes: [expect.stringMatching(/port 8000 in ssh:box.*env_forward/)], waited: 10 };

  test('quick commands wait for nothing, and one look follows the last of them', async () => {
    for (let count = 0; count < 50; count++) expect(await run('cat server.py', 20)).toEqual(NOTHING);
    expect(machine.looks).toBe(0);
    await vi.advanceTimersByTimeAsync(60_000);
    expect(machine.looks).toBe(1);
  });

  test('this machine is never looked at', async () => {
    expect(await run('serve &', 5000, { where: LOCAL })).toEqual(NOTHING);
    expect(machine.looks).toBe(0);
  });

  test('a port that a quick command left behind unseen is named with the next result, once', async () => {
    expect(await run('./up', 20, { atEnd: listen })).toEqual(NOTHING);
    await vi.advanceTimersByTimeAsync(1000);
    expect(await run('true', 20)).toEqual(told);
    expect(await run('true', 20)).toEqual(NOTHING);
  });

  test('a long command names the port that it opened in its last moment', async () => {
    expect(await run('./up', 5000, { atEnd: listen })).toEqual(told);
  });

  test('a port that has closed again by the end is not named', async () => {
    listen();
    expect((await run('pytest', 5000, { atEnd: () => (machine.ports = []) })).notes).toEqual([]);
  });

  test('where a look is slow, it is rare, and a result does not wait for it', async () => {
    machine.lookMs = 400;
    expect(await run('make', 10_000)).toEqual(NOTHING);
    expect(machine.looks).toBe(5);
  });
});
