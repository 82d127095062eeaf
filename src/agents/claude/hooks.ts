import { join, resolve } from 'node:path';
import { EnvhopError, messageOf } from '../../base/error.ts';
import { isLocal } from '../../hops/target.ts';
import type { ToolService } from '../../mcp/service.ts';
import type { Tool } from '../../mcp/tool.ts';
import { record } from '../../policy/audit.ts';
import { withoutFileContents } from '../../policy/redact.ts';
import type { Ask } from '../../threads/agent.ts';
import { hintFor } from '../../threads/hints.ts';
import type { LaunchOptions } from '../../threads/launch-options.ts';
import { aboutWorkspace } from '../../threads/notes.ts';
import type { Place } from '../../threads/place.ts';
import type { Thread } from '../../threads/thread.ts';
import type { Callers } from './callers.ts';
import { eventSchema, type HookAnswer, type HookEvent } from './events.ts';
import { endTurnIfInterrupted } from './interruptions.ts';
import type { Messages } from './messages.ts';
import type { Modes } from './modes.ts';
import { LOCAL_TOOLS, TOOL_PREFIX } from './names.ts';
import { permissionFor } from './permission.ts';
import type { Rules } from './rules.ts';
import { configFolder } from './user-settings.ts';

interface Parts {
  readonly service: ToolService;
  readonly tools: readonly Tool[];
  readonly callers: Callers;
  readonly messages: Messages;
  readonly modes: Modes;
  /** As they are now. */
  rules(): Rules;
  readonly start: LaunchOptions['start'];
  /** Claude Code applies a new managed policy once this has resolved. */
  onPolicyChange(): Promise<void>;
}

/** The hooks whose `systemMessage` shows in the conversation. */
const SHOW_MESSAGES = ['UserPromptSubmit', 'PostToolBatch', 'Stop'];

/** Answers Claude Code's hooks. */
export class Hooks {
  /** Threads whose current step holds a switch that has not taken effect. */
  readonly #switching = new WeakSet<Thread>();

  constructor(private readonly parts: Parts) {
    parts.service.threads.events.listen({ switched: (thread) => this.#switching.delete(thread) });
  }

  async answer(raw: unknown, ask?: Ask): Promise<string> {
    const { service, messages, modes } = this.parts;
    const event = eventSchema.parse(raw);
    modes.note(service.threads.find(event.agent_id || event.session_id), event);
    const answer = await this.#handle(event, ask);
    const systemMessage =
      !event.agent_id && SHOW_MESSAGES.includes(event.hook_event_name) ? messages.take() : undefined;
    const hookSpecificOutput = { hookEventName: event.hook_event_name, ...answer };
    return JSON.stringify({ systemMessage, ...(Object.values(answer).some(Boolean) && { hookSpecificOutput }) });
  }

  async #handle(event: HookEvent, ask: Ask | undefined): Promise<HookAnswer> {
    const { callers, service } = this.parts;
    switch (event.hook_event_name) {
      case 'SessionStart':
        return { additionalContext: await this.#openSession(event) };
      case 'SubagentStart':
        callers.working.add(event.agent_id);
        return { additionalContext: whereabouts(service.threads.find(event.agent_id)?.place ?? callers.likelyPlace()) };
      case 'SubagentStop':
        callers.working.delete(event.agent_id);
        await this.#endTurn(event.agent_id);
        return {};
      case 'UserPromptSubmit':
        return { additionalContext: await this.#beforePrompt(event) };
      case 'Stop':
        await this.#endTurn(event.session_id, ask);
        return {};
      case 'StopFailure':
        await this.#endTurn(event.agent_id || event.session_id);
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
    const moves = start && (thread.place.target.id !== start.target.id || start.cwd !== undefined || start.bring);
    if (isFirst && moves && thread.place !== service.threads.start)
      await service.switcher.moveToStart(thread, service.threads.start);
    // The model is told here.
    thread.notice = undefined;
    const notes = isFirst && start ? service.startNotes : [];
    return [whereabouts(thread.place), ...notes].join(' ');
  }

  async #beforePrompt(event: HookEvent): Promise<string | undefined> {
    const { service, callers } = this.parts;
    const thread = await callers.find(event);
    if (!thread?.place.workspace) return undefined;
    this.#beginTurn(thread, event);
    await service.workspaces.beforeTurn(thread);
    return service.workspaces.takeNews(thread).join('\n');
  }

  #beginTurn(thread: Thread, event: HookEvent): void {
    this.parts.modes.note(thread, event);
    // A subagent has one turn until it stops, whatever the person types meanwhile.
    thread.beginTurn(event.agent_id || event.prompt_id);
    const hasWorkspace = thread.place.workspace || event.tool_input.bring;
    if (hasWorkspace) void endTurnIfInterrupted(thread, transcriptOf(event));
  }

  /** The answer waits for the changes to be home, so that it can say so. */
  async #endTurn(id: string, ask?: Ask): Promise<void> {
    const { threads, workspaces } = this.parts.service;
    const thread = threads.find(id);
    if (!thread) return;
    thread.endTurn();
    await workspaces.afterTurn(thread);
    await workspaces.askAboutHeld(thread, ask);
  }

  async #beforeCall(event: HookEvent): Promise<HookAnswer> {
    const { callers, service, tools, rules } = this.parts;
    const tool = tools.find(({ name }) => TOOL_PREFIX + name === event.tool_name);
    const isSwitch = tool?.name === 'env_switch';
    const thread = await callers.find(event, isSwitch);
    if (!thread)
      throw new EnvhopError('refused', 'Nothing ran: envhop cannot tell where you start. Call env_switch first.');
    this.#beginTurn(thread, event);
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

const transcriptOf = ({ transcript_path: path, agent_id: id }: HookEvent): string =>
  id ? join(path.replace(/\.jsonl$/, ''), 'subagents', `agent-${id}.jsonl`) : path;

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
    : [`${where}, in the folder ${place.cwd}.`, ...aboutWorkspace(place), toolsIn(place)].join(' ');
}

export const toolsIn = ({ target }: Place): string =>
  isLocal(target)
    ? 'Use your built-in tools here. For work on a server or in a container, call env_switch first.'
    : `Use the ${TOOL_PREFIX} tools here. Bash, Read, Write and Edit are refused, and Edit may wrongly say that a file is missing.`;
