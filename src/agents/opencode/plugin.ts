// Runs inside OpenCode's server. It replaces the tools that work on files and commands, and hands each call to envhop.
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { StandInCall } from '../../mcp/stand-ins/stand-ins.ts';
import { callsOver } from '../plugin-socket.ts';
import type { Host } from './host.ts';

// biome-ignore lint/suspicious/noExplicitAny: OpenCode's own objects. Its types are in a package with many dependencies.
export type Theirs = any;
/** A conversation or a subagent. A fork inherits `metadata`, and so the id of its original. */
export type Session = { id: string; parentID?: string; directory: string; metadata?: { envhop?: string } };
export type Call = StandInCall & { session: Session; project: [directory: string, worktree: string] };
/** `label` holds arguments to show while the person is asked about something other than the call's own. */
export type Request = { permission: string; patterns: string[]; always: string[]; metadata?: object; label?: object };
export interface Plugin {
  /** Rejects if a rule or the person says no. */
  permit(call: string, target: string, request: Request): Promise<void>;
  show(call: string, metadata: object, label?: object): Promise<void>;
}

async function server({ client, directory, worktree }: Theirs, { socket, closingRule }: Record<string, string>) {
  /** By id: the calls that are running, their parts in the history, open questions, and built-in tools. */
  const [calls, parts, questions, builtIns] = [new Map(), new Map(), new Map(), new Map()];
  const sessions = new Map<string, Promise<Session>>();
  const alwaysAllowed: string[] = [];

  /** The screen draws a call, and a question about it, from its part in the history. */
  async function redraw(id: string, { abort, args, label, metadata }: Theirs): Promise<void> {
    while (abort?.aborted === false && calls.has(id) && !parts.has(id)) await sleep(2);
    if (!calls.has(id) || !parts.has(id)) return;
    const { state, ...part } = parts.get(id);
    const input = label ? { ...args, ...label, unlabelled: args } : args;
    const url = `/session/${part.sessionID}/message/${part.messageID}/part/${part.id}`;
    await client._client.patch({ url, body: { ...part, state: { ...state, input, metadata } } });
  }

  const host = callsOver<Host, Plugin>(connect(String(socket)).unref(), () => ({
    // OpenCode would keep "always" for every target. With the label, its own copy matches nothing.
    async permit(id, target, { label, ...request }) {
      const call = calls.get(id);
      const scoped = (text: string) => `${call.agent} ${request.permission} ${target} ${text}`;
      const patterns = request.patterns.filter((one) => !alwaysAllowed.some((to) => scoped(`${one} `).startsWith(to)));
      const metadata = { ...request.metadata, prefixes: request.always.map((one) => scoped(one.slice(0, -1))) };
      const always = request.always.map((one) => `[${target}] ${one}`);
      if (label) await redraw(id, { ...call, label });
      await call.ask({ ...request, patterns, always, metadata }).catch((refusal: Theirs) => {
        if (!refusal.ruleset) call.rejection = refusal;
        throw refusal;
      });
      if (label) await redraw(id, call);
    },
    show: (id, metadata, label) => redraw(id, Object.assign(calls.get(id) ?? {}, { metadata }, label && { label })),
  }));

  async function findSession(id: string): Promise<Session> {
    const { data } = await client.session.get({ path: { id }, throwOnError: true });
    const metadata = { ...data.metadata, envhop: id };
    if (data.metadata?.envhop !== id) await client.session.update({ path: { id }, body: { metadata } });
    return data;
  }
  const sessionOf = (id: string) => sessions.get(id) ?? (sessions.set(id, findSession(id)).get(id) as Promise<Session>);

  const execute = (tool: string) => async (args: Call['args'], context: Theirs) => {
    const { sessionID, messageID: step, callID, abort } = context;
    const [id, session, call] = [`${step} ${callID}`, await sessionOf(sessionID), { ...context, args, metadata: {} }];
    abort.throwIfAborted();
    abort.addEventListener('abort', () => host.cancel.asEvent(id).catch(() => {}));
    calls.set(id, call);
    const ended = host.call({ id, session, step, tool, args, project: [directory, worktree] });
    // OpenCode knows by the error's class that the person said no, and then ends the turn.
    const result = await ended
      .finally(() => calls.delete(id))
      .catch((error) => Promise.reject(call.rejection ?? error));
    const { text: output, image } = typeof result === 'string' ? { text: result, image: undefined } : result;
    const file = image && { type: 'file', mime: image.mimeType, url: `data:${image.mimeType};base64,${image.data}` };
    return { title: output.split('\n', 1)[0], output, metadata: call.metadata, attachments: file && [file] };
  };

  const tools = await host.tools();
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
      await host.beginTurn(await sessionOf(message.sessionID), message, hasFile);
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
      const { part, id, metadata, requestID, reply, sessionID, info } = properties;
      if (part) parts[part.state?.status === 'running' ? 'set' : 'delete'](`${part.messageID} ${part.callID}`, part);
      if (type === 'permission.asked') questions.set(id, metadata.prefixes);
      if (type === 'permission.replied' && reply === 'always') alwaysAllowed.push(...(questions.get(requestID) ?? []));
      if (type === 'session.updated' && info.revert) await host.staysLocal(sessionID, 'Undo restores files');
      if (type === 'session.idle') await host.endTurn(sessionID);
    },
  };
}

export default { id: 'envhop', server };
