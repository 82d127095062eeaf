// The official MCP client, talking to a server that it starts.
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';

/** `answer` plays the person, when the server asks for a grant. Without it the client cannot ask. */
export async function connectMcp([command, ...args], { env, project }, { answer, name = 'lab', ...options } = {}) {
  const capabilities = answer ? { elicitation: { form: {} } } : {};
  const client = new Client({ name, version: '1' }, { capabilities, ...options });
  if (answer) client.setRequestHandler('elicitation/create', ({ params }) => answer(params));
  const transport = new StdioClientTransport({ command, args, env, cwd: project });
  await client.connect(transport);

  async function call(name, input = {}, { thread, meta, ...requestOptions } = {}) {
    const _meta = thread ? { threadId: thread, ...meta } : meta;
    const request = { name, arguments: input, _meta };
    const { content, isError } = await client.callTool(request, { timeout: 400_000, ...requestOptions });
    return { text: content[0].text, isError: isError ?? false, image: content[1] };
  }
  const expecting = (failure) => async (name, input, more) => {
    const { text, isError } = await call(name, input, more);
    if (isError !== failure) throw new Error(`${name} should ${failure ? 'fail' : 'work'}, and said: ${text}`);
    return text;
  };
  const ok = expecting(false);
  return {
    client,
    pid: transport.pid,
    call,
    ok,
    fails: expecting(true),
    /** Runs a command to its end. */
    run: (cmd, input, more) => ok('exec_command', { cmd, yield_time_ms: 120_000, ...input }, more),
    close: () => client.close(),
  };
}

/** What follows a result's first line. */
export const bodyOf = (text) => text.replace(/^.*\n?/, '');

export const sessionOf = (text) => Number(/session_id (\d+)/.exec(text)[1]);
