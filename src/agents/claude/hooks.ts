import { join } from 'node:path';
import { EnvhopError, messageOf } from '../../base/error.ts';
import { resolveTarget } from '../../hops/names.ts';
import type { Target } from '../../hops/target.ts';
import { isLocal } from '../../hops/target.ts';
import type { ToolService } from '../../mcp/service.ts';
import type { Tool } from '../../mcp/tool.ts';
import { record } from '../../policy/audit.ts';
import { withoutFileContents } from '../../policy/redact.ts';
import type { Ask } from '../../threads/agent.ts';
import { hintFor } from '../../threads/hints.ts';
import type { LaunchOptions } from '../../threads/launch-options.ts';
import type { Place } from '../../threads/place.ts';
import type { Thread } from '../../threads/thread.ts';
import type { Calls } from './built-ins/calls.ts';
import type { Instructions } from './built-ins/instructions.ts';
import type { Stages } from './built-ins/stages.ts';
import { type Callers, unknownStart } from './callers.ts';
import { eventSchema, type HookAnswer, type HookEvent } from './events.ts';
import { whereabouts } from './guidance.ts';
import { endTurnIfInterrupted } from './interruptions.ts';
import type { Messages } from './messages.ts';
import type { Modes } from './modes.ts';
import { LOCAL_TOOLS, SPAWNING_TOOLS, TOOL_PREFIX } from './names.ts';
import { isClaudesOwn } from './own-files.ts';
import { combined, commandsOf, forEachTarget, permissionFor } from './permission.ts';
import type { Rules } from './rules.ts';
import { ruleForPaths } from './tool-paths.ts';
import { isRemembered } from './trusted-targets.ts';

interface Parts {
  readonly service: ToolService;
  readonly tools: readonly Tool[];
  readonly callers: Callers;
  readonly messages: Messages;
  readonly modes: Modes;
  readonly calls: Calls;
  /** There if Claude Code's own tools follow a thread in this run. */
  readonly following: { readonly stages: Stages; readonly instructions: Instructions } | undefined;
  /** As they are now, for a call in that target. With none, no saved rule allows anything. */
  rulesFor(thread: Thread, target: Target | undefined): Rules;
  readonly start: LaunchOptions['start'];
  /** Claude Code applies a new managed policy once this has resolved. */
  onPolicyChange(): Promise<void>;
}

/** The hooks whose `systemMessage` shows in the conversation. */
const SHOW_MESSAGES = ['UserPromptSubmit', 'PostToolBatch', 'Stop'];

/** Tools that start a shell through Claude Code's shell prefix. */
const SHELL_TOOLS = ['Bash', 'Monitor', 'Skill'];

/** Answers Claude Code's hooks. */
export class Hooks {
  /** Why the rest of a thread's current step is refused: the model wrote it for another place. */
  readonly #stale = new WeakMap<Thread, string>();
  #hasSwitched = false;

  constructor(private readonly parts: Parts) {
    parts.service.threads.events.listen({
      switched: (thread, { byPerson }) => {
        this.#hasSwitched = true;
        if (!byPerson) this.#stale.delete(thread);
      },
    });
  }

  async answer(raw: unknown, ask?: Ask): Promise<string> {
    const { service, messages, modes } = this.parts;
    const event = eventSchema.parse(raw);
    modes.note(service.threads.find(event.agent_id || event.session_id), event);
    const answer = { ...(await this.#handle(event, ask)) };
    // With nobody to ask, the model gets the question as the call's result, where it would read like success.
    if (!ask && answer.permissionDecision === 'ask')
      answer.permissionDecisionReason = `Nothing ran: this needs approval (${answer.permissionDecisionReason}).`;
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
        callers.startSubagent(event);
        return {
          additionalContext: this.#whereabouts(service.threads.find(event.agent_id)?.place ?? callers.likelyPlace()),
        };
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
        if (!thread) return {};
        this.#endStep(thread);
        return { additionalContext: (await this.parts.following?.stages.endStep(thread))?.join('\n') };
      }
    }
  }

  async #openSession(event: HookEvent): Promise<string> {
    const { callers, service, start } = this.parts;
    const isFirst = !callers.main;
    const thread = await callers.openSession(event);
    if (isFirst) await service.applyStart(thread);
    // The model is told here.
    thread.notice = undefined;
    this.parts.following?.instructions.forget(thread);
    const notes = isFirst && start ? service.startNotes : [];
    return [[this.#whereabouts(thread.place), ...notes].join(' '), ...(await service.jobs.recap(thread))].join('\n');
  }

  async #beforePrompt(event: HookEvent): Promise<string | undefined> {
    const { service, callers } = this.parts;
    const thread = await callers.find(event);
    if (!thread) return undefined;
    // A rewind may have taken the switch out of the conversation, and no hook says so.
    const hasMoved = this.#hasSwitched || !isLocal(thread.place.target) || thread.places.earlier.length > 0;
    const where = hasMoved ? [[this.#whereabouts(thread.place), thread.notice ?? []].flat().join(' Note: ')] : [];
    thread.notice = undefined;
    if (!thread.place.workspace) return where[0];
    this.#beginTurn(thread, event);
    await service.workspaces.beforeTurn(thread);
    return [...where, ...service.workspaces.takeNews(thread)].join('\n');
  }

  #whereabouts(place: Place | undefined): string {
    return whereabouts(place, this.parts.following !== undefined);
  }

  #endStep(thread: Thread): void {
    this.#stale.delete(thread);
    this.parts.calls.endStep(thread);
  }

  #beginTurn(thread: Thread, event: HookEvent): void {
    this.parts.modes.note(thread, event);
    // A subagent has one turn until it stops, whatever the person types meanwhile.
    thread.beginTurn(event.agent_id || event.prompt_id);
    const { bring, image, template } = event.tool_input;
    if (thread.place.workspace || bring || image || template) void endTurnIfInterrupted(thread, transcriptOf(event));
  }

  /** The answer waits for the changes to be home, so that it can say so. */
  async #endTurn(id: string, ask?: Ask): Promise<void> {
    const { threads, workspaces } = this.parts.service;
    const thread = threads.find(id);
    if (!thread) return;
    thread.endTurn();
    this.#endStep(thread);
    await workspaces.afterTurn(thread);
    await workspaces.askAboutHeld(thread, ask);
  }

  async #beforeCall(event: HookEvent): Promise<HookAnswer> {
    const { callers, tools, calls } = this.parts;
    const tool = tools.find(({ name }) => TOOL_PREFIX + name === event.tool_name);
    const isSwitch = tool?.name === 'env_switch';
    const thread = await callers.find(event, isSwitch);
    if (!thread) throw unknownStart();
    this.#beginTurn(thread, event);
    const { target } = thread.place;
    const { tool_use_id: id, tool_name: name, tool_input: input } = event;
    if (thread.notice && LOCAL_TOOLS.has(name)) {
      this.#stale.set(thread, `${thread.notice} Send it again, if it is still right.`);
      thread.notice = undefined;
    }
    const stale = this.#stale.get(thread);
    if (stale && !isSwitch) throw new EnvhopError('refused', `[${target.id}] Nothing ran: ${stale}`);
    if (isSwitch) this.#stale.set(thread, 'the env_switch before this call did not take effect.');
    if (SPAWNING_TOOLS.includes(name) && input.isolation && !isLocal(target))
      return deny(
        `[${target.id}] Nothing ran: the subagent would work in your folder all the same. Leave isolation out. ` +
          'For a folder of its own, make a git worktree there and have it call env_switch with that cwd.',
      );
    callers.announce(event, thread);
    const call = calls.find(id);
    if (call) call.mode = event.permission_mode;
    else if (SHELL_TOOLS.includes(name))
      calls.add({ id, tool: name, thread, place: thread.place, input, isFollowed: false, isAway: false });
    // Only a call that the mod has reported, for this very place, can act there.
    if (call?.isAway)
      return call.thread === thread && thread.isIn(call.place.target) ? {} : deny('Nothing ran: you have moved since.');
    if (LOCAL_TOOLS.has(name)) return judgeLocalTool(event, thread);
    if (!tool) return event.tool_name.startsWith(TOOL_PREFIX) ? deny('There is no such tool.') : {};
    const judged = await Promise.all(
      forEachTarget(input).map((one) => this.#judge({ ...event, tool_input: one }, tool, thread, call?.offered)),
    );
    const answer = combined(judged.map((one) => one.answer));
    if (call && answer.permissionDecision === 'ask') {
      // "Don't ask again" is saved for one target, so a call that names several does not offer it.
      const savedFor = judged.length === 1 ? judged[0]?.savedFor : undefined;
      call.approval = { question: answer.permissionDecisionReason ?? '', savedFor };
    }
    return answer;
  }

  /** For a call of one of envhop's tools in one target. `savedFor` is where "don't ask again" would spare the question. */
  async #judge(event: HookEvent, tool: Tool, thread: Thread, offered: readonly string[] | undefined) {
    const { service, rulesFor } = this.parts;
    const input = event.tool_input;
    const { target: here } =
      tool.name === 'write_stdin' ? service.sessions.find(Number(input.session_id)) : thread.place;
    const there = input.environment_id ? resolveTarget(String(input.environment_id)) : here;
    // A switch runs its commands in a place that is still to come, where nothing has been accepted yet.
    const [command] = tool.name === 'env_switch' ? [] : commandsOf(tool.name, input);
    const rules = rulesFor(thread, command === undefined ? undefined : there);
    const forPath = await ruleForPaths(tool.name, input, { thread, entry: service.entry, rules });
    const place = command === undefined ? undefined : thread.placeIn(there);
    const decide = (isRemembered: boolean) =>
      permissionFor({ event, tool, here, forPath, offered, isRemembered }, rules);
    const answer = decide(isRemembered(place, command ?? ''));
    const canBeSpared = answer.permissionDecision === 'ask' && decide(true).permissionDecision === 'allow';
    return { answer, savedFor: canBeSpared ? place : undefined };
  }
}

const transcriptOf = ({ transcript_path: path, agent_id: id }: HookEvent): string =>
  id ? join(path.replace(/\.jsonl$/, ''), 'subagents', `agent-${id}.jsonl`) : path;

const deny = (reason: string): HookAnswer => ({ permissionDecision: 'deny', permissionDecisionReason: reason });

function judgeLocalTool({ tool_name: tool, tool_input: input }: HookEvent, thread: Thread): HookAnswer {
  const { target } = thread.place;
  const command = typeof input.command === 'string' ? input.command : undefined;
  if (isLocal(target)) {
    if (command === undefined) return {};
    record({ thread: thread.id, target: target.id, action: 'command', detail: withoutFileContents(command) });
    return { additionalContext: hintFor(thread, command) };
  }
  const path = /^(Glob|Grep)$/.test(tool) ? input.path : input.file_path;
  if (command === undefined && typeof path === 'string' && isClaudesOwn(path)) return {};
  return deny(
    `[${target.id}] Nothing ran: ${tool} acts on the local machine, and you are in ${target.id}. ` +
      `Use ${LOCAL_TOOLS.get(tool)}, or first call env_switch with the target local.`,
  );
}
