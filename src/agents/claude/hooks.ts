import { join, resolve } from 'node:path';
import { EnvhopError, messageOf } from '../../base/error.ts';
import { isLocal } from '../../hops/target.ts';
import type { ToolService } from '../../mcp/service.ts';
import type { Tool } from '../../mcp/tool.ts';
import { record } from '../../policy/audit.ts';
import { withoutFileContents } from '../../policy/redact.ts';
import { hintFor } from '../../threads/hints.ts';
import type { LaunchOptions } from '../../threads/launch-options.ts';
import type { Place } from '../../threads/place.ts';
import type { Thread } from '../../threads/thread.ts';
import type { Callers } from './callers.ts';
import { eventSchema, type HookAnswer, type HookEvent } from './events.ts';
import { LOCAL_TOOLS, TOOL_PREFIX } from './names.ts';
import { permissionFor } from './permission.ts';
import type { Rules } from './rules.ts';
import { configFolder } from './user-settings.ts';

interface Parts {
  readonly service: ToolService;
  readonly tools: readonly Tool[];
  readonly callers: Callers;
  /** As they are now. */
  rules(): Rules;
  readonly start: LaunchOptions['start'];
  /** Claude Code applies a new managed policy once this has resolved. */
  onPolicyChange(): Promise<void>;
}

/** Answers Claude Code's hooks. */
export class Hooks {
  /** Threads whose current step holds a switch that has not taken effect. */
  readonly #switching = new WeakSet<Thread>();

  constructor(private readonly parts: Parts) {
    parts.service.threads.events.listen({ switched: (thread) => this.#switching.delete(thread) });
  }

  async answer(raw: unknown): Promise<string> {
    const event = eventSchema.parse(raw);
    const answer = await this.#handle(event);
    const hookSpecificOutput = { hookEventName: event.hook_event_name, ...answer };
    return JSON.stringify(Object.values(answer).some(Boolean) ? { hookSpecificOutput } : {});
  }

  async #handle(event: HookEvent): Promise<HookAnswer> {
    const { callers, service } = this.parts;
    switch (event.hook_event_name) {
      case 'SessionStart':
        return { additionalContext: await this.#openSession(event) };
      case 'SubagentStart':
        callers.working.add(event.agent_id);
        return { additionalContext: whereabouts(service.threads.find(event.agent_id)?.place ?? callers.likelyPlace()) };
      case 'SubagentStop':
        callers.working.delete(event.agent_id);
        service.threads.find(event.agent_id)?.endTurn();
        return {};
      case 'Stop':
        service.threads.find(event.session_id)?.endTurn();
        return {};
      case 'ConfigChange':
        await this.parts.onPolicyChange();
        return {};
      case 'PreToolUse':
        return this.#beforeCall(event).catch((error: unknown) => deny(messageOf(error)));
      case 'PostToolBatch': {
        const thread = service.threads.find(event.agent_id || event.session_id);
        if (thread) this.#switching.delete(thread);
        return {};
      }
    }
  }

  async #openSession(event: HookEvent): Promise<string> {
    const { callers, service, start } = this.parts;
    const isFirst = !callers.main;
    const thread = await callers.openSession(event);
    // `--target` is the person's word, also over where a resumed conversation was.
    const moves = start && (thread.place.target.id !== start.target.id || start.cwd !== undefined);
    if (isFirst && moves && thread.place !== service.threads.start)
      await service.switcher.moveToStart(thread, service.threads.start);
    // The model is told here.
    thread.notice = undefined;
    const notes = isFirst && start ? service.startNotes : [];
    return [whereabouts(thread.place), ...notes].join(' ');
  }

  async #beforeCall(event: HookEvent): Promise<HookAnswer> {
    const { callers, service, tools, rules } = this.parts;
    const tool = tools.find(({ name }) => TOOL_PREFIX + name === event.tool_name);
    const isSwitch = tool?.name === 'env_switch';
    const thread = await callers.find(event, isSwitch);
    if (!thread)
      throw new EnvhopError('refused', 'Nothing ran: envhop cannot tell where you start. Call env_switch first.');
    // A subagent has one turn until it stops, whatever the person types meanwhile.
    thread.beginTurn(event.agent_id || event.prompt_id);
    const { target } = thread.place;
    if (this.#switching.has(thread) && !isSwitch)
      throw new EnvhopError(
        'refused',
        `[${target.id}] Nothing ran: the env_switch before this call did not take effect.`,
      );
    if (isSwitch) this.#switching.add(thread);
    callers.announce(event, thread);
    if (LOCAL_TOOLS.has(event.tool_name)) return judgeBuiltIn(event, thread);
    if (!tool) return event.tool_name.startsWith(TOOL_PREFIX) ? deny('There is no such tool.') : {};
    const here =
      tool.name === 'write_stdin' ? service.sessions.find(Number(event.tool_input.session_id)).target : target;
    return permissionFor({ event, tool, here }, rules());
  }
}

const deny = (reason: string): HookAnswer => ({ permissionDecision: 'deny', permissionDecisionReason: reason });

function judgeBuiltIn({ tool_name: tool, tool_input: input }: HookEvent, thread: Thread): HookAnswer {
  const { target } = thread.place;
  const command = typeof input.command === 'string' ? input.command : undefined;
  if (isLocal(target)) {
    if (command === undefined) return {};
    record({ thread: thread.id, target: target.id, action: 'command', detail: withoutFileContents(command) });
    return { additionalContext: hintFor(thread, command) };
  }
  if (typeof input.file_path === 'string' && isClaudesOwn(input.file_path)) return {};
  return deny(
    `[${target.id}] Nothing ran: ${tool} acts on the local machine, and you are in ${target.id}. ` +
      `Use ${LOCAL_TOOLS.get(tool)}, or first call env_switch with the target local.`,
  );
}

/** Plans, memory, skills and long results stay on this machine, wherever the work is. */
const isClaudesOwn = (path: string): boolean =>
  ['plans', 'projects', 'skills'].some((name) => resolve(path).startsWith(`${join(configFolder(), name)}/`));

function whereabouts(place: Place | undefined): string {
  if (!place) return 'envhop: you start in the target of the agent that started you. env_status says which.';
  const where = `envhop: your target is ${place.target.id}`;
  return isLocal(place.target)
    ? `${where}. ${toolsIn(place)}`
    : `${where}, in the folder ${place.cwd}. ${toolsIn(place)}`;
}

export const toolsIn = ({ target }: Place): string =>
  isLocal(target)
    ? 'Use your built-in tools here. For work on a server or in a container, call env_switch first.'
    : `Use the ${TOOL_PREFIX} tools here. Bash, Read, Write and Edit are refused, and Edit may wrongly say that a file is missing.`;
