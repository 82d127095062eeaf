import { writeFileSync } from 'node:fs';
import type { Socket } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import * as z from 'zod';
import { EnvhopError, messageOf } from '../../base/error.ts';
import { socketFolder } from '../../base/folders.ts';
import { quote } from '../../base/quote.ts';
import { readSettings } from '../../config/settings.ts';
import type { Target } from '../../hops/target.ts';
import { serveStreams } from '../../mcp/server.ts';
import { ToolService } from '../../mcp/service.ts';
import type { Tool } from '../../mcp/tool.ts';
import { agentEnvironment } from '../../policy/agent.ts';
import { readGrants } from '../../policy/grants.ts';
import { projectToBring } from '../../threads/bring/arrival.ts';
import type { LaunchOptions } from '../../threads/launch-options.ts';
import { askOnTerminal, onStderr } from '../../threads/terminal.ts';
import type { Thread } from '../../threads/thread.ts';
import { type Ending, exitOnSignals, runClient } from '../client.ts';
import { type ClaudeArguments, findFlag, refuseUnguarded, startsConversation, valueOfFlag } from './arguments.ts';
import { Calls } from './built-ins/calls.ts';
import { obstacleToFollowing, startFollowing } from './built-ins/start.ts';
import { Callers } from './callers.ts';
import { permitEarlierSetup } from './earlier-setup.ts';
import { HOOK_TOOL, hookTable } from './events.ts';
import { requireHooks } from './hook-check.ts';
import { Hooks } from './hooks.ts';
import { Messages } from './messages.ts';
import { Modes } from './modes.ts';
import { SERVER_NAME, TOOL_PREFIX } from './names.ts';
import { relayTo } from './relay.ts';
import { Rules } from './rules.ts';
import { type Saved, savedSettingsReader } from './saved-settings.ts';
import { siteOf } from './sites.ts';
import { keepStatus, statusLineAfter } from './status-line.ts';
import { withGuidance } from './switch-tool.ts';
import { TrustedTargets } from './trusted-targets.ts';
import { givenSettings, type Settings } from './user-settings.ts';

export async function launchClaude(args: ClaudeArguments, launchOptions: LaunchOptions): Promise<Ending> {
  if (!startsConversation(args)) return runPlain(args, launchOptions);
  const { start } = launchOptions;
  if (start?.bring) projectToBring(process.cwd(), start.target);
  const given = givenSettings(args);
  const readSaved = await savedSettingsReader(args);
  const saved = readSaved();
  refuseUnguarded(args, [given, ...saved.own, ...saved.managed]);
  // A damaged file is reported now, to the person, and not later to the model.
  readGrants();
  exitOnSignals();
  const isInteractive = !findFlag(args, '--print', '-p') && process.stdout.isTTY === true;
  const [messages, modes] = [new Messages(isInteractive), new Modes()];
  const trusted = new TrustedTargets();
  const rulesFor = (thread: Thread, target: Target | undefined) =>
    new Rules(args, given, readSaved(), trusted.has(target && thread.placeIn(target)));
  const service = new ToolService(readSettings(), launchOptions, {
    tell: (_, line) => messages.add(line),
    withdraw: (line) => messages.withdraw(line),
    isReadOnly: (thread) => modes.isReadOnly(thread),
    hasLocalShell: true,
    isBatch: !isInteractive,
    permitCommand: (thread, request) => permitEarlierSetup(request, modes.of(thread), rulesFor(thread, undefined)),
    unreadableFiles: (thread, target, home) =>
      rulesFor(thread, target).pathTest('deny', 'read', siteOf(thread, target, home)),
    movedTools: 'your command and file tools',
  });
  const checkHooks = () => requireHooks({ program: 'claude', cwd: process.cwd(), hook: 'mcp_tool', settings: given });
  let hooksLost: unknown;
  try {
    const obstacle = obstacleToFollowing(await checkHooks(), given, saved);
    if (obstacle)
      messages.add(
        `${obstacle}. So its own tools, !command and @file stay on this machine, and in a target the agent uses envhop's tools.`,
      );
    const resumed = valueOfFlag(args, '--resume', '-r') ?? Boolean(findFlag(args, '--continue', '-c'));
    const callers = new Callers(service.threads, resumed);
    const shared = { service, callers, messages, trusted, rulesFor, calls: new Calls() };
    const tools = service.tools(callers.identify).map((tool) => withGuidance(tool, { ...shared, follows: !obstacle }));
    const toolNames = tools.map(({ name }) => TOOL_PREFIX + name);
    const launcher = { ...shared, toolNames, isInteractive, keepsFolder: Boolean(launchOptions.keepsFolder) };
    const following = obstacle ? undefined : await startFollowing(launcher, [given, ...saved.own]);
    const hooks = new Hooks({
      ...shared,
      tools,
      modes,
      following,
      start,
      onPolicyChange: () =>
        checkHooks().then(
          () => {},
          (error: unknown) => {
            // The signal below also ends the programs of a later check, whose failure then says nothing.
            hooksLost ??= error;
            // This is passed on to Claude Code. The hook stays unanswered, so the old policy holds until it has ended.
            process.kill(process.pid, 'SIGTERM');
            return new Promise<void>(() => {});
          },
        ),
    });
    const hookTool: Tool = {
      name: HOOK_TOOL,
      input: z.object({}),
      run: (event, { ask }) => hooks.answer(event, isInteractive ? ask : undefined),
    };
    await service.serveControl('claude', () => callers.live());
    service.leases.endWithConversations();
    const ask = isInteractive ? askOnTerminal() : undefined;
    if (start) await service.openStart({ folder: process.cwd(), ask, display: onStderr(start.target) });
    keepStatus(service, callers, messages);

    const [command, ...rest] = await relayTo(
      'mcp',
      (socket) => void serveStreams([...tools, hookTool], socket, socket),
    );
    const servers = { mcpServers: { [SERVER_NAME]: { command, args: rest, alwaysLoad: true } } };
    const relay = await relayTo('hook', (socket) => void answerHook(socket, hooks));
    const settings = withEnvhop({ ...given, env: { ...given.env, ...following?.env } }, saved, relay);
    const own = [`--mcp-config=${saveJson('mcp.json', servers)}`, `--settings=${saveJson('settings.json', settings)}`];
    const ending = await runClient('claude', [...own, ...(following ? [following.flag] : []), ...args.rest], {
      env: { ...process.env, ...agentEnvironment() },
    });
    if (hooksLost) throw hooksLost;
    messages.leaveScreen();
    if (isInteractive && typeof ending === 'number') await service.askAboutJobs();
    if (isInteractive && callers.savedSession) messages.add(resumeHint(callers.savedSession, args));
    return ending;
  } finally {
    messages.leaveScreen();
    await service.close();
  }
}

/** Claude Code's own hint leaves envhop out, and names files that go with this run. */
function resumeHint(session: string, { taken }: ClaudeArguments): string {
  const grants = (['--allow', '--create'] as const).flatMap((flag) => taken[flag].flatMap((one) => [flag, one]));
  return `Plain claude would not know the session's target. Resume it with:\n${quote('envhop', 'claude', ...grants, '--resume', session)}`;
}

function runPlain({ rest, taken }: ClaudeArguments, { allow, create, start }: LaunchOptions): Promise<Ending> {
  if (allow.length > 0 || create?.length || start)
    throw new EnvhopError(
      'invalid-input',
      "--allow, --create and --target are for a conversation, and this command of Claude Code's has none.",
    );
  return runClient('claude', [...taken['--settings'].map((value) => `--settings=${value}`), ...rest]);
}

function withEnvhop(given: Settings, saved: Saved, relay: readonly string[]): Settings {
  const all = [given, ...saved.own];
  if (all.find(({ disableAllHooks }) => disableAllHooks !== undefined)?.disableAllHooks)
    console.error('envhop: It needs hooks, so disableAllHooks is off for this run, and your own hooks run too.');
  const hooks = { ...given.hooks };
  for (const [event, groups] of Object.entries(hookTable(relay))) hooks[event] = [...(hooks[event] ?? []), ...groups];
  const statusLine = statusLineAfter(all.find((one) => one.statusLine)?.statusLine);
  // A conversation that is moved to the background would go on without envhop, and so on this machine.
  return { ...given, hooks, statusLine, disableAllHooks: false, disableAgentView: true };
}

async function answerHook(socket: Socket, hooks: Hooks): Promise<void> {
  const answer = json(socket.iterator({ destroyOnReturn: false })).then((event) => hooks.answer(event));
  socket.end(await answer.catch((error: unknown) => JSON.stringify({ systemMessage: `envhop: ${messageOf(error)}` })));
}

/** In a private file, since settings may hold secrets, and anyone can read a command line. */
function saveJson(name: string, content: object): string {
  const path = join(socketFolder(), name);
  writeFileSync(path, JSON.stringify(content));
  return path;
}
