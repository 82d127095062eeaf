import { EventEmitter } from 'node:events';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { shownCapabilities } from '../../src/agents/codex/bridge/allowed.ts';
import { Bridge } from '../../src/agents/codex/bridge/bridge.ts';
import { createGate } from '../../src/agents/codex/bridge/gate.ts';
import { Marks } from '../../src/agents/codex/hooks/marks.ts';
import { Rpc, UNKNOWN_METHOD } from '../../src/agents/codex/rpc.ts';

function newRpc() {
  const sent = [];
  return { sent, rpc: new Rpc((text) => sent.push(text)) };
}

test.for([
  '{"id":1,"result":{"cut',
  '{"id":1,"error":"a string"}',
  '{"error":{"message":"no code"},"id":1}',
  '{"id":1}',
])('the reply %s fails its request, and no other', async (line) => {
  const { rpc } = newRpc();
  const requests = Promise.allSettled([rpc.request('first'), rpc.request('second')]);
  await expect(rpc.receive(line)).rejects.toMatchObject({ attributed: true });
  await rpc.receive('{"id":2,"result":null}');
  expect(await requests).toMatchObject([{ reason: { code: 'bad-reply' } }, { value: null }]);
});

test.for([
  ['garbage', false],
  ['{"id":null,"error":{"code":-32700,"message":"parse error"}}', false],
  ['{"method":"warning","params":{"cut', true],
])('whether %s is known to answer no request that waits: %s', async ([line, attributed]) => {
  await expect(newRpc().rpc.receive(line)).rejects.toMatchObject({ code: 'bad-reply', attributed });
});

test("the other side's request that cannot be read gets an error", async () => {
  const { rpc, sent } = newRpc();
  await expect(rpc.receive('{"method":"ask","id":7,"params":{"cut')).rejects.toThrow('cannot read');
  expect(sent.map((text) => JSON.parse(text))).toMatchObject([{ id: 7, error: { code: -32600 } }]);
});

test('text is sent as it is, but for half a character', () => {
  const text = fc.string({ unit: fc.constantFrom('\\', 'ud83d', '\ud83d', '\ude00', '"', 'a') });
  const property = fc.property(text, (params) => {
    const { rpc, sent } = newRpc();
    rpc.notify('say', params);
    expect(JSON.parse(sent[0]).params).toBe(params.toWellFormed());
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test.for(['http/request', 'fs/copy', 'process/spawnV2', 'environmentConfig/read', 'constructor'])(
  'the gate does not pass %s to a target',
  async (method) => {
    const gate = createGate({ consent: { entry: () => 'granted' } });
    const refusal = { code: UNKNOWN_METHOD, message: expect.stringContaining(`does not know ${method}`) };
    await expect(gate({ target: { id: 'ssh:h' } }, method, {})).rejects.toMatchObject(refusal);
  },
);

test("a command's events all reach Codex when the last overtakes another, and nothing does after them", async () => {
  const sent = [];
  const socket = Object.assign(new EventEmitter(), { send: (bytes) => sent.push(JSON.parse(bytes)) });
  const remote = Object.assign(new EventEmitter(), { current: () => ({ request: async () => ({}) }) });
  new Bridge(socket, remote, async (_remote, _method, params) => params);
  socket.emit('message', '{"id":1,"method":"process/start","params":{"processId":"p"}}');
  await expect.poll(() => sent).toHaveLength(1);
  for (const [name, seq] of Object.entries({ closed: 2, exited: 1, output: 3 }))
    remote.emit('notification', `process/${name}`, { processId: 'p', seq });
  expect(sent.slice(1).map(({ method }) => method)).toEqual(['process/closed', 'process/exited']);
});

test('Codex is told of no capability that could need another method', () => {
  const capabilities = { fsMetadataBatch: true, fileWriteStreaming: true, fromTheFuture: true };
  expect(shownCapabilities(capabilities)).toEqual({ fsMetadataBatch: true });
});

test('a command counts as remote whichever of its two hooks is late, and as local without the second', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const marks = new Marks();
  marks.mark('guard is late');
  const answers = [marks.isRemote('mark is late'), marks.isRemote('local')];
  await vi.advanceTimersByTimeAsync(9000);
  marks.mark('mark is late');
  await vi.advanceTimersByTimeAsync(60_000);
  expect(await Promise.all([marks.isRemote('guard is late'), ...answers])).toEqual([true, true, false]);
});
