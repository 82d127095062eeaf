import { existsSync } from 'node:fs';
import { delimiter, isAbsolute } from 'node:path';
import * as z from 'zod';
import { EnvhopError } from '../../../base/error.ts';
import { lastLine, plainLine } from '../../../base/text.ts';
import { trace } from '../../../base/trace.ts';
import { visibleLine } from '../../../base/visible.ts';
import { parseJsonLines } from '../../../config/json-lines.ts';
import { isLocal } from '../../../hops/target.ts';
import { withPathAfterLogin } from '../../../machine/login-path.ts';
import type { AppServer } from '../app-server.ts';
import type { HookInfo, Json } from '../protocol.ts';
import type { Call, CodexThread } from '../threads/thread.ts';
import { canRelay, eventTitle } from './relays.ts';

const BLOCKS = 2;

/** The two forms in which a hook's output refuses a call, and the one in which it changes it. */
const objectionSchema = z.union([
  z.object({ decision: z.literal('block'), reason: z.string().default('') }).transform(({ reason }) => reason),
  z
    .object({
      hookSpecificOutput: z.object({
        permissionDecision: z.literal('deny'),
        permissionDecisionReason: z.string().default(''),
      }),
    })
    .transform(({ hookSpecificOutput }) => hookSpecificOutput.permissionDecisionReason),
  z
    .object({ hookSpecificOutput: z.object({ updatedInput: z.object({}) }) })
    .transform(() => 'It would rewrite the command, which works only for exec_command.'),
]);

/** The user's own command hooks, while a thread's folder exists only in a target. */
export class UserHooks {
  constructor(
    private readonly server: AppServer,
    private readonly cwd: string,
    /** Those that were enabled and trusted at the start. */
    private readonly hooks: readonly HookInfo[],
    private readonly warn: (thread: CodexThread, message: string) => void,
  ) {}

  isRelayed(eventName: string): boolean {
    const hooks = this.hooks.filter((hook) => hook.eventName === eventName);
    return hooks.length > 0 && hooks.every(canRelay);
  }

  /** Tells the person which hooks cannot run where the thread now is, and returns the same words. */
  warnAbout(thread: CodexThread): string | undefined {
    const { target, cwd } = thread.place;
    const unrelayed = this.hooks.filter((hook) => !canRelay(hook));
    if (unrelayed.length === 0 || existsSync(cwd)) return undefined;
    const names = unrelayed.map((hook) => `${eventTitle(hook)} \`${visibleLine(hook.command ?? '', 80)}\``).join(', ');
    const message = `These hooks cannot start while the folder ${cwd} exists only in ${target.id}: ${names}.`;
    this.warn(thread, message);
    return `Warning: ${message}`;
  }

  /** Runs the hook if Codex cannot, and returns its output in the form that an MCP hook has. */
  async relay(thread: CodexThread, key: string, event: Json): Promise<string> {
    const hook = this.hooks.find((known) => known.key === key);
    if (!hook?.command || existsSync(String(event.cwd)) || !(await this.#isStillOn(hook))) return '{}';
    const { code, stdout, stderr } = await run(hook, thread.conversation.home.cwd, event);
    if (code === 0) return stdout.trim() || '{}';
    if (code !== BLOCKS)
      throw new EnvhopError('failed', `\`${visibleLine(hook.command, 80)}\` failed: ${lastLine(stderr) || code}`);
    const reason = stderr.trim();
    if (hook.eventName !== 'permissionRequest') return JSON.stringify({ decision: 'block', reason });
    const decision = { behavior: 'deny', message: reason };
    return JSON.stringify({ hookSpecificOutput: { hookEventName: eventTitle(hook), decision } });
  }

  /** Shows a command that envhop runs to the hooks that judge Codex's own, and throws if one objects. */
  async judgeCommand({ id, thread, target }: Call, { line, cwd }: { line: string; cwd: string }): Promise<void> {
    const event = {
      hook_event_name: 'PreToolUse',
      tool_name: 'Bash',
      tool_input: { command: line },
      tool_use_id: id,
      cwd,
      session_id: thread.root.id,
      turn_id: thread.turn?.id ?? '',
      transcript_path: null,
      ...(!isLocal(target) && { tool_target_is_remote: true }),
    };
    for (const hook of this.hooks.filter(judgesCommands)) {
      if (!(await this.#isStillOn(hook))) continue;
      const { code, stdout, stderr } = await run(hook, thread.conversation.home.cwd, event);
      // As in Codex, a hook that fails in any other way stops nothing.
      const [reason] =
        code === BLOCKS ? [stderr] : parseJsonLines(`${stdout.replaceAll('\n', ' ')}\n`, objectionSchema);
      if (reason !== undefined)
        throw new EnvhopError('refused', `Refused by a hook of the person's. ${plainLine(reason, 2000)}`.trim());
    }
  }

  async #isStillOn({ key, currentHash }: HookInfo): Promise<boolean> {
    const hooks = await this.server.listHooks(this.cwd);
    return hooks.some((hook) => hook.key === key && hook.enabled && hook.currentHash === currentHash);
  }
}

function judgesCommands(hook: HookInfo): boolean {
  if (hook.eventName !== 'preToolUse' || !canRelay(hook)) return false;
  try {
    return !hook.matcher || hook.matcher === '*' || new RegExp(hook.matcher).test('Bash');
  } catch {
    // Codex's dialect has more, and a hook too many is the safer mistake.
    return true;
  }
}

/** In a login shell, as Codex does for a thread that has no local folder. The hook keeps the PATH that it has locally. */
async function run({ command = '', timeoutSec }: HookInfo, cwd: string, event: Json) {
  const inherited = (process.env.PATH ?? '').split(delimiter).filter(isAbsolute);
  const [shell = '', ...args] = withPathAfterLogin([process.env.SHELL || '/bin/sh', '-lc', command], inherited);
  const { execa } = await import('execa');
  trace('client', { program: 'a hook' });
  const limits = { timeout: timeoutSec * 1000, maxBuffer: 16 << 20 };
  const ended = await execa(shell, args, { cwd, input: JSON.stringify(event), reject: false, ...limits });
  return { code: ended.exitCode ?? ended.signal ?? ended.code, stdout: ended.stdout, stderr: ended.stderr };
}
