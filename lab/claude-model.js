// A scripted stand-in for the Messages API, which Claude Code talks to. It is used like the one in model.js.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { ClaudeAgent } from './claude-agent.js';

export async function startClaudeModel() {
  const scripts = new Map();
  const agents = new Set();
  const failures = [];

  function startAgent(request) {
    const prompts = request.body.messages
      .filter((message) => message.role === 'user')
      .flatMap((message) => message.content)
      .map((block) => block.text ?? String(block));
    const marker = [...scripts.keys()].find((key) => prompts.some((prompt) => prompt.includes(key)));
    // A request without tools is Claude Code's own, such as for a title.
    if (!marker || !request.body.tools?.length) return request.reply([{ type: 'text', text: 'No script matches.' }]);
    const { script, done } = scripts.get(marker);
    scripts.delete(marker);
    const agent = new ClaudeAgent(request);
    agents.add(agent);
    script(agent)
      .catch((error) => void failures.push(error))
      .then((answer) => {
        agents.delete(agent);
        agent.finish(typeof answer === 'string' ? answer : 'Done.');
        done();
      });
  }

  const server = createServer(async (incoming, response) => {
    if (incoming.method !== 'POST' || !/^\/v1\/messages(\?|$)/.test(incoming.url)) return response.writeHead(404).end();
    const body = await json(incoming);
    const request = {
      thread: incoming.headers['x-claude-code-session-id'],
      body,
      reply: (blocks) => stream(response, body.model, blocks),
    };
    if (![...agents].some((agent) => agent.receive(request))) startAgent(request);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${server.address().port}`,
    /** Errors that scripts threw. A script cannot throw into its test, so the test checks these. */
    failures,
    /** Registers one turn. Returns the prompt that starts it, and a promise of its end. */
    turn(script, words = 'Go on.') {
      const marker = `#${randomUUID().slice(0, 8)}`;
      const finished = new Promise((done) => scripts.set(marker, { script, done }));
      return { prompt: `${words} ${marker}`, finished };
    },
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}

function stream(response, model, blocks) {
  const usage = { input_tokens: 100, output_tokens: 10 };
  const message = { id: `msg_${randomUUID()}`, type: 'message', role: 'assistant', model, content: [], usage };
  const reason = blocks.some((block) => block.type === 'tool_use') ? 'tool_use' : 'end_turn';
  const events = [
    { type: 'message_start', message },
    ...blocks.flatMap(eventsOf),
    { type: 'message_delta', delta: { stop_reason: reason }, usage },
    { type: 'message_stop' },
  ];
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(''));
}

function eventsOf(block, index) {
  const [empty, delta] =
    block.type === 'text'
      ? [{ text: '' }, { type: 'text_delta', text: block.text }]
      : [{ input: {} }, { type: 'input_json_delta', partial_json: JSON.stringify(block.input) }];
  return [
    { type: 'content_block_start', index, content_block: { ...block, ...empty } },
    { type: 'content_block_delta', index, delta },
    { type: 'content_block_stop', index },
  ];
}
