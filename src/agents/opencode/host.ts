// envhop's end of the plugins.
import { homedir } from 'node:os';
import { join } from 'node:path';
import { describeTool } from '../../mcp/server.ts';
import type { ToolService } from '../../mcp/service.ts';
import { Conversations } from '../../mcp/stand-ins/conversations.ts';
import { sessionCalls } from '../../mcp/stand-ins/session-calls.ts';
import { type OwnTool, StandIns } from '../../mcp/stand-ins/stand-ins.ts';
import type { Peer } from '../plugin-socket.ts';
import { callerFor } from './caller.ts';
import type { Call, Plugin } from './plugin.ts';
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

/** The plugins that have loaded. */
export type Loaded = { screen?: Peer<Screen>; tools?: true };
export type Host = ReturnType<ReturnType<typeof createHost>['serve']>;

export function createHost(service: ToolService, loaded: Loaded) {
  const standIns = new StandIns(service, TOOLS, LONG_RESULTS_AND_PLANS);
  const conversations = new Conversations(service, standIns);
  const serve = (peer: Peer<Plugin & Screen>) => ({
    attachTools() {
      loaded.tools = true;
      return standIns.tools.map(describeTool);
    },
    attachScreen() {
      loaded.screen = peer;
    },
    call: async (call: Call) => standIns.call(call, callerFor(await conversations.threadOf(call.session), call, peer)),
    ...sessionCalls(service, standIns, conversations),
  });
  return { conversations, serve };
}
