import { resolve } from 'node:path';
import { isObject } from '../../base/json.ts';
import { UNKNOWN } from '../../policy/shell/events.ts';
import { resolvePath } from '../../policy/shell/scope.ts';
import { judgeCommandLine, UnreadableDenial } from './commands.ts';
import { Denial } from './denial.ts';
import { judgeMcpTool } from './github.ts';
import type { machineFor } from './remote-view.ts';
import { type Context, Repository } from './repository.ts';
import { findTerritory, type Territory } from './territory.ts';
import { type GuardView, localView } from './view.ts';
import type { Remote, WorkerSettings } from './worker-settings.ts';

type Json = Record<string, unknown>;

/** The tools whose `cmd` is shell text. */
const RUNS_CMD = /(exec_command|env_exec|env_jobs|env_switch)$/;

const NO_WORKER = ' If you are no worker, tell the user that running `envhop worker init` makes the hook spare you.';

/** Judges a PreToolUse event, and throws a `Denial` to refuse it. */
export async function judgeEvent(text: string, worker: WorkerSettings | undefined, there?: GuardView): Promise<void> {
  const { event, tool, input } = parseEvent(text);
  const remote = worker?.remote;
  if (remote) refuseOtherTarget(tool, input, remote);
  if (worker) refuseBring(tool, input);
  if (remote && tool.endsWith('__copy')) await refuseCopyHome(input);
  const linked = remote && !there ? lazyLink(remote) : undefined;
  const view = there ?? linked ?? localView;
  let finding: Promise<Territory | undefined> | undefined;
  const territory = () => {
    // Claude Code's `cwd` follows the agent's `cd`.
    finding ??= findTerritory(context, worker, resolve(process.env.CLAUDE_PROJECT_DIR ?? givenFolder(event) ?? '.'));
    return finding;
  };
  const context: Context = { view, rules: worker?.rules, switches: [], settings: new Map(), territory };
  try {
    await judgeTool(tool, input, folderOf(event, tool, input, remote), context);
  } catch (error) {
    // The hook may be one that judges every agent, and the user may not know of it.
    if (error instanceof Denial && event.hook_event_name && !(await territory())) error.message += NO_WORKER;
    throw error;
  } finally {
    await linked?.close();
  }
}

async function judgeTool(tool: string, input: Json, cwd: string, context: Context): Promise<void> {
  if (tool.startsWith('mcp__')) {
    await judgeMcpTool(tool, input, new Repository(context, { route: [], block: '' }, ['-C', cwd]));
  }
  // Codex gives a patch as `command`. It is a file's text, not a shell's.
  if (tool === 'apply_patch') return;
  for (const text of [input.command, RUNS_CMD.test(tool) && input.cmd]) {
    if (typeof text === 'string') await judgeCommandLine(text, cwd, context);
  }
  // A setup runs in a folder that the call need not name.
  if (tool.endsWith('__env_switch') && typeof input.setup === 'string')
    await judgeCommandLine(input.setup, UNKNOWN, context);
  if (tool.endsWith('write_stdin') && typeof input.chars === 'string') {
    // What reads this may be no shell at all, and may have changed its folder.
    await judgeCommandLine(input.chars.replaceAll('\r', '\n'), UNKNOWN, context).catch((error) => {
      if (!(error instanceof UnreadableDenial)) throw error;
    });
  }
}

function parseEvent(text: string): { event: Json; tool: string; input: Json } {
  const malformed = (why: string) =>
    new Denial(`the hook's event ${why}`, 'send one PreToolUse event as JSON, with tool_name and tool_input');
  let event: unknown;
  try {
    event = JSON.parse(text);
  } catch {
    throw malformed('is not JSON');
  }
  if (!isObject(event) || typeof event.tool_name !== 'string') throw malformed('has no tool_name');
  const input = event.tool_input ?? {};
  if (!isObject(input)) throw malformed('has a tool_input that is not an object');
  if (event.tool_name === 'Bash' && typeof input.command !== 'string') throw malformed('has no command');
  return { event, tool: event.tool_name, input };
}

const givenFolder = ({ cwd }: Json): string | undefined => (typeof cwd === 'string' && cwd !== '' ? cwd : undefined);

function folderOf(event: Json, tool: string, input: Json, remote: Remote | undefined): string {
  // Under `envhop claude`, a Bash call in a target has that target before its description, and the local `cwd`.
  const isAway = tool === 'Bash' && /^\[\w+:\S+\] /.test(String(input.description));
  const isEnvhops = isAway || (RUNS_CMD.test(tool) && tool.startsWith('mcp__'));
  // An agent that was started by hand may have switched to any target.
  if (!remote && (isEnvhops || event.tool_target_is_remote === true)) return UNKNOWN;
  const here = resolve(givenFolder(event) ?? process.env.CLAUDE_PROJECT_DIR ?? '.');
  const base = remote && (isAway || tool !== 'Bash') ? remote.worktree : here;
  return typeof input.workdir === 'string' ? resolvePath(base, input.workdir) : base;
}

/** The guard reads the branch in the worker's target, so that is where its commands have to run. */
function refuseOtherTarget(tool: string, input: Json, { target }: Remote): void {
  const elsewhere = [input.environment_id].flat().some((id) => typeof id === 'string' && ![target, ''].includes(id));
  if (!tool.endsWith('__env_switch') && !elsewhere) return;
  throw new Denial(`a worker stays in its target, ${target}`, 'go on in your worktree there, or end with BLOCKED');
}

/** Files and commits that come home from a copy pass no guard. */
function refuseBring(tool: string, input: Json): void {
  if (!tool.endsWith('__env_sync') && !(tool.endsWith('__env_switch') && input.bring)) return;
  throw new Denial("a worker's files stay in its worktree", 'go on there without bring, or end with BLOCKED');
}

/** The local project is not this worker's, and a copy would reach it with no grant. */
async function refuseCopyHome({ to }: Json): Promise<void> {
  const { splitLocation } = await import('../../hops/location.ts');
  if (splitLocation(String(to)).target?.hops.length !== 0) return;
  throw new Denial("a worker's files stay in its worktree", 'commit and push them, or end with BLOCKED');
}

/** Most commands are judged by their text alone, and never load the link. */
function lazyLink({ target }: Remote): GuardView & { close(): Promise<void> } {
  let linking: ReturnType<typeof machineFor> | undefined;
  const link = () => {
    linking ??= import('./remote-view.ts').then(({ machineFor }) => machineFor(target));
    return linking;
  };
  return {
    home: UNKNOWN,
    git: async (args) => (await link()).git(args),
    read: async (path) => (await link()).read(path),
    close: async () => (await linking)?.close(),
  };
}
