// Runs inside OpenCode's server. It replaces the tools that work on files and commands, and hands each call to envhop.
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { callsOver } from '../plugin-socket.ts';
import type { Host } from './host.ts';
import { type Fields, type Plugin, type Project, type Session, UNTIL_LOADED } from './protocol.ts';

// biome-ignore lint/suspicious/noExplicitAny: OpenCode's own objects. Its types are in a package with many dependencies.
export type Theirs = any;

async function server({ client, directory, worktree }: Project & { client: Theirs }, { socket }: { socket: string }) {
  const calls = new Map<string, { context: Theirs; refusal?: unknown }>();
  const [parts, asked, definitions] = [
    new Map<string, Theirs>(),
    new Map<string, string[]>(),
    new Map<string, Fields>(),
  ];
  const sessions = new Map<string, Promise<Session>>();
  const allowed: string[] = [];

  const plugin: Plugin = {
    async permit(id, { target, permission, patterns: all, always, metadata }) {
      const call = calls.get(id) as { context: Theirs; refusal?: unknown };
      // OpenCode would keep "always" for every target. With the label, its own copy matches nothing.
      const scope = `${call.context.agent} ${permission} `;
      const patterns = all.filter((one) => !allowed.some((start) => `${scope}[${target}] ${one} `.startsWith(start)));
      const request = { permission, patterns, always: always.map((one) => `[${target}] ${one}`) };
      await call.context.ask({ ...request, metadata: { ...metadata, scope } }).catch((refusal: unknown) => {
        throw Object.assign(call, { refusal }).refusal;
      });
    },
    async show(id, { input, metadata }) {
      const isOpen = () => calls.get(id)?.context.abort.aborted === false;
      while (isOpen() && parts.get(id)?.state.status !== 'running') await sleep(2);
      if (!isOpen()) return;
      const { state, ...part } = parts.get(id);
      const shown = input ? { ...state.input, ...input, unlabelled: state.input } : state.input;
      const url = `/session/${part.sessionID}/message/${part.messageID}/part/${part.id}`;
      await client._client.patch({ url, body: { ...part, state: { ...state, input: shown, metadata } } });
    },
  };
  const host = callsOver<Host>(connect(socket).unref(), () => plugin);

  async function findSession(id: string): Promise<Session> {
    const { data } = await client.session.get({ path: { id }, throwOnError: true });
    const metadata = { ...data.metadata, envhop: id };
    if (data.metadata?.envhop !== id) await client.session.update({ path: { id }, body: { metadata } });
    return data;
  }
  const sessionOf = (id: string) => sessions.get(id) ?? (sessions.set(id, findSession(id)).get(id) as Promise<Session>);

  const execute = (tool: string) => async (args: Fields, context: Theirs) => {
    const { sessionID, messageID: step, callID, abort } = context;
    const [id, session] = [`${step} ${callID}`, await sessionOf(sessionID)];
    abort.throwIfAborted();
    abort.addEventListener('abort', () => host.cancel.asEvent(id).catch(() => {}));
    calls.set(id, { context });
    try {
      return await host.call({ id, session, step, tool, args, directory, worktree });
    } catch (error) {
      // OpenCode knows by the error's class that the person said no, and then ends the turn.
      throw calls.get(id)?.refusal ?? error;
    } finally {
      calls.delete(id);
    }
  };

  const tools = await host.tools();
  return {
    tool: Object.fromEntries(tools.map(({ name }) => [name, { description: '', args: {}, execute: execute(name) }])),
    config(config: Theirs) {
      for (const rules of [config, ...Object.values(config.agent)]) delete rules.permission?.[UNTIL_LOADED];
    },
    /** A built-in tool comes by first, and its replacement takes its description and arguments. */
    'tool.definition'({ toolID }: Theirs, definition: Fields) {
      const { description, inputSchema: jsonSchema } = tools.find(({ name }) => name === toolID) ?? {};
      if (definition.description) definitions.set(toolID, definition);
      else Object.assign(definition, definitions.get(toolID) ?? { description, jsonSchema });
    },
    async 'chat.message'(_: unknown, { message, parts }: Theirs) {
      const hasFile = parts.some(({ url }: Theirs) => url?.startsWith('file:'));
      await host.beginTurn(await sessionOf(message.sessionID), directory, message, hasFile);
    },
    async 'experimental.chat.system.transform'({ sessionID }: Theirs, { system }: { system: string[] }) {
      if (sessionID) system.push(await host.whereabouts(await sessionOf(sessionID), directory));
    },
    'experimental.chat.messages.transform'(_: unknown, { messages }: Theirs) {
      for (const { state } of messages.flatMap(({ parts }: Theirs) => parts))
        if (state?.input?.unlabelled) state.input = state.input.unlabelled;
    },
    'shell.env': ({ sessionID }: Theirs) => host.ranLocally(sessionID, 'That command runs'),
    event({ event: { type, properties } }: Theirs) {
      const { part, id, always, metadata, requestID, reply, sessionID } = properties;
      const key = `${part?.messageID} ${part?.callID}`;
      if (part?.state?.status === 'running') parts.set(key, part);
      else if (part) parts.delete(key);
      if (type === 'permission.asked')
        asked.set(
          id,
          always.map((one: string) => metadata.scope + one.slice(0, -1)),
        );
      if (type === 'permission.replied' && reply === 'always') allowed.push(...(asked.get(requestID) ?? []));
      if (type === 'session.idle') host.endTurn.asEvent(sessionID).catch(() => {});
    },
  };
}

export default { id: 'envhop', server };
