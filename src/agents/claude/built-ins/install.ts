// Puts the mod where Claude Code can load it, and answers it.
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { version } from '../../../../package.json';
import { messageOf } from '../../../base/error.ts';
import { socketFolder } from '../../../base/folders.ts';
import { answersSchema, REQUESTS, type Replies, type Requests } from './protocol.ts';
import { OpenQuestion, Questions } from './questions.ts';

export type Handlers = {
  readonly [Name in keyof Replies]: (
    request: Requests[Name],
    questions: Questions,
  ) => Replies[Name] | Promise<Replies[Name]>;
};

/** Returns the flag that loads it. Claude Code writes into that folder, so it is never the package's own. */
export function writeMod(folder: string, source: string): string {
  const files = {
    '.claude-plugin/plugin.json': JSON.stringify({ name: 'envhop', version }),
    'hooks/hooks.json': JSON.stringify({ modules: ['./mod.js'] }),
    'hooks/mod.js': source,
  };
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(join(folder, name, '..'), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return `--plugin-dir=${folder}`;
}

/** Returns the flag that loads it. A handler that throws refuses its request. */
export async function serveMod(handlers: Handlers, isInteractive: boolean, tools: readonly string[]): Promise<string> {
  const folder = join(socketFolder(), 'mod');
  const handle = async <Name extends keyof Replies>(name: Name, body: unknown) =>
    handlers[name](
      REQUESTS[name].parse(body) as Requests[Name],
      new Questions(answersSchema.parse(body).answers, isInteractive),
    );
  const instead = (error: unknown) =>
    error instanceof OpenQuestion ? { question: error.question } : { deny: messageOf(error) };
  const server = createServer(async (request, response) => {
    const reply = json(request).then((body) => handle(request.url?.slice(1) as keyof Replies, body));
    response.end(JSON.stringify(await reply.catch(instead)));
  });
  // Closing a connection that the mod is about to use again would fail its call.
  server.keepAliveTimeout = 0;
  await once(server.listen(`${folder}.sock`).unref(), 'listening');
  const source = readFileSync(new URL('claude-mod.js', import.meta.url), 'utf8');
  return writeMod(folder, `const ENVHOP_TOOLS = ${JSON.stringify(tools)};\n${source}`);
}
