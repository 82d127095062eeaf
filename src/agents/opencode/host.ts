// envhop's end of the plugins: OpenCode's sessions as threads, and its calls as tool calls.
import { isLocal } from '../../hops/target.ts';
import { meet } from '../../mcp/identify.ts';
import { describeTool } from '../../mcp/server.ts';
import type { ToolService } from '../../mcp/service.ts';
import { aboutWorkspace } from '../../threads/notes.ts';
import { statusLine } from '../../threads/status-line.ts';
import { Steps } from '../../threads/steps.ts';
import type { Thread } from '../../threads/thread.ts';
import type { Peer } from '../plugin-socket.ts';
import type { Call, Plugin, Screen, Session } from './protocol.ts';
import { Caller } from './rules.ts';
import { toolsFor } from './tools.ts';

/** What the launcher learns from the plugins. */
export type Seen = { screen?: Peer<Screen>; folder?: string; isLoaded?: boolean; planning: Set<Thread> };

export type Host = ReturnType<ReturnType<typeof createHost>>;

export function createHost(service: ToolService, seen: Seen) {
  const { threads, workspaces, agent } = service;
  const [tools, steps, running] = [toolsFor(service), new Steps(), new Map<string, AbortController>()];
  let first: Promise<void> | undefined;

  async function threadOf({ id, parentID = '', metadata }: Session, directory: string): Promise<Thread> {
    seen.folder = directory;
    const [parent, original] = [threads.find(parentID), metadata?.envhop ?? id];
    const place = parent?.place ?? { ...threads.start, ...(isLocal(threads.start.target) && { cwd: directory }) };
    const forkOf = original === id ? undefined : threads.placesOf(original);
    const thread = threads.find(id) ?? (await meet(threads, id, { parent, place, forkOf }));
    first ??= service.applyStart(thread);
    return first.then(() => thread);
  }

  function ranLocally(id: string, what: string): void {
    const thread = threads.find(id);
    if (!thread || isLocal(thread.place.target)) return;
    agent.tell(thread, `[local] ${what} on this machine, and not in ${thread.place.target.id}.`);
  }

  return (peer: Peer<Plugin & Screen>) => ({
    ranLocally,
    tools: () => Object.assign(seen, { isLoaded: true }) && tools.map(describeTool),
    attachScreen: () => void Object.assign(seen, { screen: peer }),
    cancel: (id: string) => running.get(id)?.abort(),
    endTurn: (id: string) => threads.find(id)?.endTurn(),

    async beginTurn(session: Session, directory: string, message: { id: string; agent: string }, hasFile: boolean) {
      const thread = await threadOf(session, directory);
      seen.planning[message.agent === 'plan' ? 'add' : 'delete'](thread);
      thread.notice = undefined;
      thread.beginTurn(thread.turn?.id ?? message.id);
      if (hasFile && !thread.place.workspace) ranLocally(thread.id, 'The attached file is');
      await workspaces.beforeTurn(thread);
    },

    async whereabouts(session: Session, directory: string): Promise<string> {
      const { place } = await threadOf(session, directory);
      if (isLocal(place.target)) return 'envhop: your target is local. For work elsewhere, call env_switch first.';
      const where = `envhop: your target is ${place.target.id}. Your tools act there, in the folder ${place.cwd}.`;
      const local =
        "The working directory above, the person's own commands and attached files are on the local machine.";
      return [where, ...aboutWorkspace(place), local, ...(place === threads.start ? service.startNotes : [])].join(' ');
    },

    async status(session: Session | null, directory: string): Promise<string> {
      if (!session) return threads.start.target.id;
      const thread = threads.find(session.id) ?? (await threadOf(session, directory));
      return statusLine(
        agent,
        thread,
        threads.all().filter((one) => one.turn && one.root === thread),
      );
    },

    async call(call: Call) {
      const tool = tools.find(({ name }) => name === call.tool) as (typeof tools)[number];
      const { signal } = running.set(call.id, new AbortController()).get(call.id) as AbortController;
      const caller = new Caller(await threadOf(call.session, call.directory), call, peer);
      const run = () => tool.run(call.args, { tool: tool.name, meta: caller, client: 'opencode', signal, note() {} });
      const result = await steps
        .run(caller.thread, call.step, tool.name === 'env_switch', run)
        .finally(() => running.delete(call.id));
      const { text: output, image } = typeof result === 'string' ? { text: result, image: undefined } : result;
      const file = image && { type: 'file', mime: image.mimeType, url: `data:${image.mimeType};base64,${image.data}` };
      return { title: output.split('\n', 1)[0], output, metadata: caller.metadata, attachments: file && [file] };
    },
  });
}
