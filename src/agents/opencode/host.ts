// envhop's end of the plugins: OpenCode's sessions as threads, and its tools as stand-ins.
import { homedir } from 'node:os';
import { join } from 'node:path';
import { isLocal } from '../../hops/target.ts';
import { meet } from '../../mcp/identify.ts';
import { describeTool } from '../../mcp/server.ts';
import type { ToolService } from '../../mcp/service.ts';
import { type OwnTool, StandIns } from '../../mcp/stand-ins/stand-ins.ts';
import { sayStaysLocal, whereabouts } from '../../mcp/stand-ins/whereabouts.ts';
import { statusLine } from '../../threads/status-line.ts';
import type { Thread } from '../../threads/thread.ts';
import type { Peer } from '../plugin-socket.ts';
import { callerFor } from './caller.ts';
import type { Call, Plugin, Session } from './plugin.ts';
import type { Screen } from './screen.ts';

const TOOLS: Record<string, OwnTool> = {
  bash: ['command'],
  read: ['read', { path: 'filePath' }],
  write: ['write', { path: 'filePath' }],
  edit: ['edit', { path: 'filePath', old_string: 'oldString', new_string: 'newString', replace_all: 'replaceAll' }],
  apply_patch: ['patch', { patch: 'patchText' }],
  glob: ['list', { glob: 'pattern' }],
  grep: ['search', { glob: 'include' }],
};
const DATA = join(process.env.XDG_DATA_HOME || join(homedir(), '.local/share'), 'opencode');
const LONG_RESULTS_AND_PLANS = [join(DATA, 'tool-output'), join(DATA, 'plans')];

/** What the launcher learns from the plugins. */
export type Seen = { screen?: Peer<Screen>; folder?: string; isLoaded?: true; planning: Set<Thread> } & Conversations;
/** The one on screen, and the last to have a turn. */
type Conversations = { shown?: Thread; last?: Thread };
export type Host = ReturnType<ReturnType<typeof createHost>>;

export function createHost(service: ToolService, seen: Seen) {
  const { threads, workspaces, agent } = service;
  const standIns = new StandIns(service, TOOLS, LONG_RESULTS_AND_PLANS);
  let started: Promise<void> | undefined;

  async function threadOf({ id, parentID = '', directory, metadata }: Session): Promise<Thread> {
    seen.folder = directory;
    const [parent, original] = [threads.find(parentID), metadata?.envhop ?? id];
    if (parent && !threads.find(id)) await standIns.afterSwitch(parent);
    const place = parent?.place ?? { ...threads.start, ...(isLocal(threads.start.target) && { cwd: directory }) };
    const forkOf = original === id ? undefined : threads.placesOf(original);
    const thread = await meet(threads, id, { parent, place, forkOf });
    started ??= service.applyStart(thread);
    return started.then(() => thread);
  }

  return (peer: Peer<Plugin & Screen>) => ({
    tools: () => Object.assign(seen, { isLoaded: true }) && standIns.tools.map(describeTool),
    attachScreen: () => void Object.assign(seen, { screen: peer }),
    call: async (call: Call) => standIns.call(call, callerFor(await threadOf(call.session), call, peer)),
    cancel: (id: string) => standIns.cancel(id),
    whereabouts: async (session: Session) => whereabouts(service, await threadOf(session)),
    recap: async (session: Session) => service.jobs.recap(await threadOf(session)),
    staysLocal: (id: string, what: string) => sayStaysLocal(service, threads.find(id), what),
    endTurn: (id: string) => threads.find(id)?.endTurn(),

    async beginTurn(session: Session, message: { id: string; agent: string }, hasFile: boolean) {
      const thread = await threadOf(session);
      seen.planning[message.agent === 'plan' ? 'add' : 'delete'](thread);
      seen.last = thread.root;
      thread.notice = undefined;
      thread.beginTurn(thread.turn?.id ?? message.id);
      if (hasFile && !thread.place.workspace) sayStaysLocal(service, thread, 'The attached file is');
      await workspaces.beforeTurn(thread);
    },

    async status(session: Session | null): Promise<string> {
      const thread = session && (threads.find(session.id) ?? (await threadOf(session)));
      seen.shown = thread?.root;
      if (!thread) return threads.start.target.id;
      const working = threads.all().filter((one) => one.turn && one.root === thread);
      return statusLine(agent, thread, working);
    },
  });
}
