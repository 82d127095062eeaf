import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import * as z from 'zod';
import { Endpoint } from '../../src/agents/codex/endpoint.ts';

async function serve(run) {
  const endpoint = new Endpoint();
  await endpoint.listen();
  onTestFinished(() => endpoint.close());
  await endpoint.serve([{ name: 'hook', input: z.object({}), run }], () => {});
  const headers = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };
  return async (body, token = endpoint.token) => {
    const options = { method: 'POST', headers: { ...headers, authorization: `Bearer ${token}` } };
    const [response] = await once(request(endpoint.mcpUrl, options).end(body), 'response');
    return response;
  };
}

const call = (name, input) =>
  JSON.stringify({
    jsonrpc: '2.0',
    id: 7,
    method: 'tools/call',
    params: { name, arguments: input, _meta: { threadId: 'one' } },
  });

const reply = (said, more) => ({ jsonrpc: '2.0', id: 7, result: { content: [{ type: 'text', text: said }], ...more } });

/** A reply is plain JSON, or the last event of a stream. */
const replyIn = async (response) => JSON.parse(/^(?:data: )?(\{.*)$/m.exec(await text(response))[1]);

test('a hook gets its input and its caller, and one that throws is an error result', async () => {
  const post = await serve(async ({ word }, { meta }) => {
    if (!word) throw new Error('No word.');
    return `${word} from ${meta.threadId}`;
  });
  expect(await replyIn(await post(call('hook', { word: 'é\n' })))).toEqual(reply('é\n from one'));
  expect(await replyIn(await post(call('hook')))).toEqual(reply('No word.', { isError: true }));
  expect(await replyIn(await post(call('other')))).toEqual(reply('There is no tool other.', { isError: true }));
});

test('a hook that waits is answered in a stream that starts meanwhile', async () => {
  let finish;
  const post = await serve(() => new Promise((resolve) => (finish = resolve)));
  const response = await post(call('hook'));
  expect(response.headers['content-type']).toBe('text/event-stream');
  finish('late');
  expect(await replyIn(response)).toEqual(reply('late'));
});

test('a request without the token, or that is no JSON, reaches no hook', async () => {
  let runs = 0;
  const post = await serve(async () => `${++runs}`);
  expect((await post(call('hook'), 'wrong')).statusCode).toBe(401);
  expect((await post(call('hook').slice(0, -1))).statusCode).toBe(400);
  expect(await replyIn(await post(call('hook')))).toEqual(reply('1'));
});
