// A scripted stand-in for the Gemini API, for one turn of Gemini CLI.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

/** `script` gets the declared `tools`, and `call`, which is one model step and returns the tool's text. */
export async function startGeminiModel(script) {
  let [reply, onRequest] = [];
  const nextRequest = () =>
    new Promise((resolve) => {
      onRequest = resolve;
    });

  const server = createServer(async (incoming, response) => {
    if (!incoming.url.includes(':streamGenerateContent')) return response.writeHead(404).end();
    const body = await json(incoming);
    reply = (part) => {
      const candidates = [{ content: { role: 'model', parts: [part] }, finishReason: 'STOP' }];
      response.writeHead(200, { 'content-type': 'text/event-stream' });
      response.end(`data: ${JSON.stringify({ candidates })}\n\n`);
    };
    onRequest(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  async function call(name, args) {
    const request = nextRequest();
    reply({ functionCall: { name, args } });
    const { response } = (await request).contents.at(-1).parts[0].functionResponse;
    return response.output ?? response.error;
  }

  return {
    url: `http://127.0.0.1:${server.address().port}`,
    /** Rejects with what the script threw. */
    finished: nextRequest().then(({ tools }) =>
      script({ tools: tools[0].functionDeclarations, call }).finally(() => reply({ text: 'Done.' })),
    ),
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
