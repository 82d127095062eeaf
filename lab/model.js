// A scripted stand-in for the model's API. Everything else that tests and the demo use is real.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { Agent, message } from './agent.js';

export async function startModel() {
  const scripts = new Map();
  const agents = new Map();
  const answers = new Map();
  const failures = [];

  function startAgent(request) {
    const prompts = request.body.input.filter((item) => !item.call_id).map((item) => JSON.stringify(item));
    const marker = prompts
      .reverse()
      .map((text) => [...scripts.keys()].find((key) => text.includes(key)))
      .find(Boolean);
    // A subagent's notice can arrive just as its parent answers, and Codex then asks again.
    if (!marker) return request.reply([message(answers.get(request.thread) ?? 'No script matches this prompt.')]);
    const { script, done } = scripts.get(marker);
    scripts.delete(marker);
    const agent = new Agent(request);
    agents.set(request.thread, agent);
    script(agent)
      .catch((error) => void failures.push(error))
      .then((answer) => {
        agents.delete(request.thread);
        answers.set(request.thread, typeof answer === 'string' ? answer : 'Done.');
        agent.finish(answers.get(request.thread));
        done();
      });
  }

  const server = createServer(async (incoming, response) => {
    if (incoming.method !== 'POST' || incoming.url !== '/v1/responses') return response.writeHead(404).end();
    const body = await json(incoming);
    const request = {
      thread: incoming.headers['thread-id'],
      headers: incoming.headers,
      body,
      reply: (items) => stream(response, items),
    };
    const { request_kind: kind } = JSON.parse(body.client_metadata?.['x-codex-turn-metadata'] ?? '{}');
    if (kind === 'compaction') return request.reply([message('Summary of the work so far.')]);
    if (body.text?.format?.schema?.properties?.title) return request.reply([message('{"title":"Scripted"}')]);
    const agent = agents.get(request.thread);
    return agent ? agent.receive(request) : startAgent(request);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${server.address().port}/v1`,
    /** Errors that scripts threw. A script cannot throw into its test, so the test checks these. */
    failures,
    /** Registers one turn. Returns the prompt that starts it, and a promise of its end. */
    turn(script, words = '', marker = `#${randomUUID().slice(0, 8)}`) {
      const finished = new Promise((done) => scripts.set(marker, { script, done }));
      return { prompt: `${words} ${marker}`.trim(), finished };
    },
    /** Drops the turns that are under way, as after their Codex was killed. */
    forget: () => agents.clear(),
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}

function stream(response, items) {
  const id = `resp_${randomUUID()}`;
  const usage = { input_tokens: 100, output_tokens: 10, total_tokens: 110 };
  const events = [
    { type: 'response.created', response: { id } },
    ...items.map((item) => ({ type: 'response.output_item.done', item })),
    { type: 'response.completed', response: { id, usage } },
  ];
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(''));
}
