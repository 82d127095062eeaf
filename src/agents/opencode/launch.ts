import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { EnvhopError } from '../../base/error.ts';
import { socketFolder } from '../../base/folders.ts';
import { readSettings } from '../../config/settings.ts';
import { isLocal } from '../../hops/target.ts';
import { ToolService } from '../../mcp/service.ts';
import { permitAsCommand } from '../../mcp/stand-ins/stand-ins.ts';
import { agentEnvironment } from '../../policy/agent.ts';
import { readGrants } from '../../policy/grants.ts';
import { projectToBring } from '../../threads/bring/arrival.ts';
import { askByChoice } from '../../threads/choices.ts';
import type { LaunchOptions } from '../../threads/launch-options.ts';
import { askOnTerminal, onStderr } from '../../threads/terminal.ts';
import { type Ending, exitOnSignals, runClient } from '../client.ts';
import { configInVariable } from '../config-variable.ts';
import { type Arguments, findFlag } from '../own-flags.ts';
import { servePlugin } from '../plugin-socket.ts';
import { createHost, type Loaded } from './host.ts';

/** Denies every tool until the plugin has loaded and takes it away. */
const CLOSING_RULE = '**';

export async function launchOpenCode(args: Arguments, launchOptions: LaunchOptions): Promise<Ending> {
  if (findFlag(args, '--help', '-h', '--version', '-v')) return runClient('opencode', args.rest);
  const pure = /^(1|true)$/i.test(process.env.OPENCODE_PURE ?? '') && 'OPENCODE_PURE';
  const unguarded = pure || findFlag(args, '--pure', '--attach') || (args.rest[0] === 'attach' && 'attach');
  if (unguarded)
    throw new EnvhopError('refused', `${unguarded} leaves out envhop's plugin. Leave it out, or run plain opencode.`);
  const [{ start }, socket] = [launchOptions, join(socketFolder(), 'plugin')];
  const env = { ...process.env, ...agentEnvironment(), ...withPlugins(socket) };
  if (start?.bring) projectToBring(process.cwd(), start.target);
  readGrants();
  exitOnSignals();
  const loaded: Loaded = {};
  const print = (line: string) => console.error(`envhop: ${line}`);
  const service: ToolService = new ToolService(readSettings(), launchOptions, {
    movedTools: 'your bash, read, write, edit, apply_patch, glob and grep tools',
    tell: (_, line) => void (loaded.screen?.tell(line).catch(() => print(line)) ?? print(line)),
    askFor: () => loaded.screen && askByChoice(loaded.screen.choose),
    permitCommand: permitAsCommand,
    isBatch: args.rest[0] === 'run',
    localFolder: () => conversations.localFolder,
    isReadOnly: (thread) => conversations.isPlanning(thread),
  });
  const { conversations, serve } = createHost(service, loaded);
  try {
    const live = () => service.threads.live((one) => !loaded.screen || one === conversations.shown);
    await service.serveControl('opencode', live);
    await servePlugin(socket, serve);
    const ask = args.rest[0] === 'run' ? undefined : askOnTerminal();
    if (start) await service.openStart({ folder: process.cwd(), ask, display: onStderr(start.target) });
    const ending = await runClient('opencode', args.rest, { env });
    if (start && !loaded.tools) print(`OpenCode did not load envhop's plugin, so nothing ran in ${start.target.id}.`);
    const { last } = conversations;
    // OpenCode's own last words name plain `opencode`, under which the tools would be local.
    if (loaded.screen && last && !isLocal(last.place.target))
      print(
        `To go on ${last.place.lease ? 'with envhop' : `in ${last.place.target.id}`}, run: envhop opencode --session ${last.id}`,
      );
    if (ask && typeof ending === 'number') await service.askAboutJobs();
    return ending;
  } finally {
    await service.close();
  }
}

/** The variables that add envhop's plugins to the person's own configuration. */
function withPlugins(socket: string): Record<string, string> {
  const plugin = (name: string) => [
    new URL(`opencode-${name}.js`, import.meta.url).href,
    { socket, closingRule: CLOSING_RULE },
  ];
  const config = configInVariable('OPENCODE_CONFIG_CONTENT');
  const closed = ({ permission = {}, ...rest }: { permission?: string | object } = {}) => ({
    ...rest,
    permission: { ...(typeof permission === 'string' ? { '*': permission } : permission), [CLOSING_RULE]: 'deny' },
  });
  const agent = { ...config.agent };
  for (const name of ['build', 'plan', 'general', 'explore']) agent[name] = closed(agent[name]);
  const content = { ...closed(config), agent, plugin: [...(config.plugin ?? []), plugin('plugin')] };
  const file = join(socketFolder(), 'tui.json');
  writeFileSync(file, JSON.stringify({ plugin: [plugin('screen')] }));
  return {
    OPENCODE_CONFIG_CONTENT: JSON.stringify(content),
    OPENCODE_TUI_CONFIG: process.env.OPENCODE_TUI_CONFIG || file,
  };
}
