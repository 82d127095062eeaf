import { expect, onTestFinished, test, vi } from 'vitest';
import { Heartbeat } from '../../src/link/heartbeat.ts';

const MB = 1 << 20;

/** A heartbeat over a stand-in for a client, on a clock that the test moves. A ping takes `pingSeconds`. */
function newLink({ pingSeconds = 0 } = {}) {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const link = { given: 0, isCut: false, pings: 0, deadAfter: undefined };
  const never = new Promise(() => {});
  const client = {
    stdout: { onData: [] },
    stderr: { onData: [] },
    stdin: { writableLength: 0 },
    bytesGiven: () => link.given,
    ended: never,
    destroy() {},
  };
  const answer = () => client.stdout.onData[0]();
  const ping = async () => {
    link.pings += 1;
    await new Promise((resolve) => setTimeout(resolve, pingSeconds * 1000));
    return link.isCut ? never : answer();
  };
  new Heartbeat({ ping, probe: () => never, onDead: (seconds) => (link.deadAfter = seconds) }).watch(client);
  link.pass = async (seconds, { prints = false, sends = 0 } = {}) => {
    for (let second = 0; second < seconds; second++) {
      link.given += sends;
      await vi.advanceTimersByTimeAsync(1000);
      if (prints) answer();
    }
  };
  link.cut = async () => {
    link.isCut = true;
    await link.pass(60);
    return link.deadAfter;
  };
  return link;
}

test('a link that is cut during an upload is dead after 25 s', async () => {
  const link = newLink();
  await link.pass(2, { sends: MB });
  expect(await link.cut()).toBe(25);
});

test.for([
  ['is idle', false],
  ['carries a line each second', true],
])('after an upload, a link that %s is dead 13 s after a cut', async ([, prints]) => {
  const link = newLink();
  await link.pass(2, { prints, sends: MB });
  await link.pass(5, { prints });
  expect(await link.cut()).toBe(13);
});

test('an upload on a slow line survives pings that each wait 16 s behind it', async () => {
  const link = newLink({ pingSeconds: 16 });
  await link.pass(1, { sends: 2 * MB });
  await link.pass(120, { sends: MB / 8 });
  expect(link.deadAfter).toBeUndefined();
});

test('a link that answers anyway is pinged once for an upload, and otherwise not at all', async () => {
  const link = newLink();
  await link.pass(30, { prints: true, sends: 100 });
  await link.pass(10, { prints: true, sends: MB });
  expect(link.pings).toBe(0);
  await link.pass(30, { prints: true });
  expect(link.pings).toBe(1);
});
