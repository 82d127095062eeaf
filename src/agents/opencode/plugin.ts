// Runs inside OpenCode's server. It replaces the tools that work on files and commands, and hands each call to envhop.
import { connect } from 'node:net';
import type { Session } from '../../mcp/stand-ins/conversations.ts';
import type { StandInCall } from '../../mcp/stand-ins/stand-ins.ts';
import { callsOver } from '../plugin-socket.ts';
import type { Host } from './host.ts';
import { RunningCalls } from './running-calls.ts';
import { findSession, type Theirs } from './sessions.ts';

export type Call = StandInCall & { session: Session; project: [directory: string, worktree: string] };
export type Plugin = Pick<RunningCalls, 'permit' | 'show'>;

async function server({ client, directory, worktree }: Theirs, { socket, closingRule }: Record<string, string>) {
  const calls = new RunningCalls(client);
  const own: Plugin = { permit: calls.permit.bind(calls), show: calls.show.bind(calls) };
  const host = callsOver<Host, Plugin>(connect(String(socket)).unref(), () => own);
  const builtIns = new Map<string, Theirs>();
  const sessions = new Map<string, Promise<Session>>();

  function sessionOf(id: string): Promise<Session> {
    const session = sessions.get(id) ?? findSession(client, id);
    sessions.set(id, session);
    return session;
  }

  const execute = (tool: string) => async (args: Call['args'], context: Theirs) => {
    const { sessionID, messageID: step, callID, abort } = context;
    const [id, session, call] = [`${step} ${callID}`, await sessionOf(sessionID), { ...context, args, metadata: {} }];
    abort.throwIfAborted();
    abort.addEventListener('abort', () => host.cancel.asEvent(id).catch(() => {}));
    calls.byId.set(id, call);
    const ended = host.call({ id, session, step, tool, args, project: [directory, worktree] });
    // OpenCode knows by the error's class that the person said no, and then ends the turn.
    const result = await ended
      .finally(() => calls.byId.delete(id))
      .catch((error) => Promise.reject(call.rejection ?? error));
    const { text: output, image } = typeof result === 'string' ? { text: result, image: undefined } : result;
    // A switch, or a call in several targets, has a result after a no too. The model hears it with the next prompt.
    if (call.rejection) throw Object.defineProperty(call.rejection, 'message', { value: output });
    const file = image && { type: 'file', mime: image.mimeType, url: `data:${image.mimeType};base64,${image.data}` };
    return { title: output.split('\n', 1)[0], output, metadata: call.metadata, attachments: file && [file] };
  };

  const tools = await host.attachTools();
  return {
    tool: Object.fromEntries(tools.map(({ name }) => [name, { description: '', args: {}, execute: execute(name) }])),
    config(config: Theirs) {
      for (const rules of [config, ...Object.values(config.agent)]) delete rules.permission?.[String(closingRule)];
    },
    /** A built-in tool comes by first, and its replacement takes its description and arguments. */
    'tool.definition'({ toolID }: Theirs, definition: Theirs) {
      const { description, inputSchema: jsonSchema } = tools.find(({ name }) => name === toolID) ?? {};
      if (definition.description) builtIns.set(toolID, definition);
      else Object.assign(definition, builtIns.get(toolID) ?? { description, jsonSchema });
    },
    async 'chat.message'(_: unknown, { message, parts }: Theirs) {
      const hasFile = parts.some(({ url }: Theirs) => url?.startsWith('file:'));
      const turn = { id: message.id, isPlanning: message.agent === 'plan', hasFile };
      await host.beginTurn(await sessionOf(message.sessionID), turn);
    },
    async 'experimental.chat.system.transform'({ sessionID }: Theirs, { system }: { system: string[] }) {
      if (sessionID) system.push(await host.whereabouts(await sessionOf(sessionID)));
    },
    'experimental.chat.messages.transform'(_: unknown, { messages }: Theirs) {
      for (const { state } of messages.flatMap(({ parts }: Theirs) => parts))
        if (state?.input?.unlabelled) state.input = state.input.unlabelled;
    },
    async 'experimental.session.compacting'({ sessionID }: Theirs, { context }: { context: string[] }) {
      context.push(...(await host.recap(await sessionOf(sessionID))));
    },
    'shell.env': ({ sessionID }: Theirs) => host.staysLocal(sessionID, 'That command runs'),
    async event({ event: { type, properties } }: Theirs) {
      const { sessionID, info } = properties;
      calls.notice(type, properties);
      if (type === 'session.updated' && info.revert) await host.staysLocal(sessionID, 'Undo restores files');
      if (type === 'session.idle') await host.endTurn(sessionID);
    },
  };
}

export default { id: 'envhop', server };
