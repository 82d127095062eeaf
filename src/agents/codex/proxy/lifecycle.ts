import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { EnvhopError, messageOf } from '../../../base/error.ts';
import { dropError } from '../../../base/trace.ts';
import { isLocal, LOCAL } from '../../../hops/target.ts';
import type { Entry } from '../../../threads/entry.ts';
import type { LaunchOptions } from '../../../threads/launch-options.ts';
import { resumeNote } from '../../../threads/leases/ended.ts';
import { localPlace } from '../../../threads/place.ts';
import type { Move, Switcher } from '../../../threads/switcher.ts';
import type { AppServer } from '../app-server.ts';
import { SERVER_NAME } from '../hooks/definitions.ts';
import type { UserHooks } from '../hooks/user-hooks.ts';
import type { Plan } from '../launch/plan.ts';
import { withBaseInTarget } from '../launch/review.ts';
import { APP_SERVER } from '../methods.ts';
import {
  approvalPolicySchema,
  collaborationModeSchema,
  type Json,
  openedThreadSchema,
  sandboxPolicySchema,
  threadInfoSchema,
} from '../protocol.ts';
import type { Selection } from '../threads/selection.ts';
import type { CodexThread } from '../threads/thread.ts';
import type { CodexThreads } from '../threads/threads.ts';
import { whereabouts } from '../threads/whereabouts.ts';
import type { Progress } from './progress.ts';

interface Parts {
  readonly server: AppServer;
  readonly plan: Plan;
  readonly threads: CodexThreads;
  readonly selection: Selection;
  readonly entry: Entry<CodexThread>;
  readonly switcher: Switcher<CodexThread>;
  readonly progress: Progress;
  readonly userHooks: UserHooks;
  readonly start: LaunchOptions['start'];
}

const changeSchema = z.object({
  threadId: z.string(),
  cwd: z.string().nullish(),
  approvalPolicy: approvalPolicySchema.nullish(),
  sandboxPolicy: sandboxPolicySchema.nullish(),
  collaborationMode: collaborationModeSchema,
});

/** The TUI shows neither progress nor a question until it has its thread, so a slow return goes on behind it. */
const BLANK_SCREEN_MS = 1500;

/**
 * Keeps each thread in its place through the requests that would move it. Left alone, Codex gives a new, resumed or
 * forked thread every environment that it knows, and so `local` after a restart.
 */
export class Lifecycle {
  /** The conversation that the client opened or used last, which is the one on screen. */
  latest: CodexThread | undefined;
  /** Those of /side, which the TUI shows beside it. */
  readonly #sides = new Set<CodexThread>();

  constructor(private readonly parts: Parts) {}

  /** The conversation on screen, any other that is still at work, and their subagents. */
  live(): CodexThread[] {
    const all = this.parts.threads.all();
    const working = all.filter((thread) => thread.turn).map((thread) => thread.root);
    const roots = new Set([this.latest, ...this.#sides, ...working]);
    return all.filter((thread) => roots.has(thread.root) && (thread.turn || !thread.isReviewer));
  }

  /** The person has typed something into this thread. */
  noteInput(thread: CodexThread): void {
    if (!thread.parent && !this.#sides.has(thread)) this.latest = thread;
  }

  async request(method: string, params: Json): Promise<unknown> {
    const { server, plan } = this.parts;
    if (plan.apiKey && !this.latest)
      await server.rpc.request(APP_SERVER.accountLoginStart, { type: 'apiKey', apiKey: plan.apiKey });
    if (method === APP_SERVER.threadStart) return this.#start(params);
    if (method === APP_SERVER.threadResume || method === APP_SERVER.threadFork) return this.#reopen(method, params);
    if (method === APP_SERVER.turnStart || method === APP_SERVER.threadSettingsUpdate)
      return this.#change(method, params);
    if (method === APP_SERVER.reviewStart && this.#isElsewhere(String(params.threadId)))
      return server.rpc.request(method, withBaseInTarget(params));
    const left = method === APP_SERVER.threadUnsubscribe && this.parts.threads.find(String(params.threadId));
    if (left) this.#sides.delete(left);
    const reply = await server.rpc.request(method, params);
    if (method === APP_SERVER.threadRead) await this.#meetSubagent(reply);
    return reply;
  }

  #isElsewhere(threadId: string): boolean {
    return !isLocal(this.parts.threads.find(threadId)?.place.target ?? LOCAL);
  }

  async #start(params: Json): Promise<unknown> {
    const { server, threads, plan } = this.parts;
    const local = {
      environmentId: LOCAL.id,
      cwd: params.cwd ?? plan.cwd,
      runtimeWorkspaceRoots: params.runtimeWorkspaceRoots,
    };
    const reply = await server.rpc.request(APP_SERVER.threadStart, { ...params, environments: [local] });
    const opened = openedThreadSchema.parse(reply);
    await this.#requireTools(opened.thread.id);
    const start = this.#firstMove();
    this.latest = await threads.open(opened);
    if (start) await this.parts.switcher.move(this.latest, start);
    return reply;
  }

  async #reopen(method: string, params: Json): Promise<unknown> {
    const { server, threads, selection, switcher } = this.parts;
    const sourceId = String(params.threadId);
    const source = threads.find(sourceId);
    // Read first: a record that cannot be read must fail the resume, not leave the thread local.
    const places = threads.placesOf(sourceId);
    const reply = await server.rpc.request(method, params);
    const opened = openedThreadSchema.parse(reply);
    // The TUI resumes a subagent only to show it.
    if (opened.thread.parentThreadId && method === APP_SERVER.threadResume)
      return this.#meetSubagent(reply).then(() => reply);

    await this.#requireTools(opened.thread.id);
    const known = threads.find(opened.thread.id);
    const thread = known ?? (await threads.open(opened, places));
    const start = this.#firstMove();
    if (this.latest && method === APP_SERVER.threadFork && params.ephemeral === true) this.#sides.add(thread);
    else this.latest = thread;
    thread.hasHistory = true;
    thread.allowedOnce = source?.allowedOnce ?? false;
    if (method === APP_SERVER.threadFork) thread.journal.copyFrom(threads.journalOf(sourceId));
    if (start) await switcher.move(thread, start);
    else if (known || isLocal(thread.place.target)) await selection.select(thread);
    else await this.#return(thread);
    return reply;
  }

  /** After a restart a subagent may be shown before it has called, and its status line needs its place. */
  async #meetSubagent(reply: unknown): Promise<void> {
    const { id, parentThreadId } = z.object({ thread: threadInfoSchema }).parse(reply).thread;
    if (parentThreadId && this.parts.threads.find(parentThreadId)) await this.parts.threads.meet(id);
  }

  /** `--target` is for the run's first conversation. A later `/new` starts local, as always. */
  #firstMove(): Move | undefined {
    const { start, threads } = this.parts;
    if (!start || this.latest) return undefined;
    // The folder as it was found at the launch, which does not depend on where a resumed thread was.
    return { target: start.target, cwd: start.cwd && threads.start.cwd, bring: start.bring, byPerson: true };
  }

  /** Goes back into the saved target. If that fails the thread stays there all the same, and its calls say why. */
  async #return(thread: CodexThread): Promise<void> {
    const { plan, entry, selection, progress, userHooks } = this.parts;
    const checked = entry.check(thread).catch(dropError("returning to a resumed thread's target"));
    await (plan.batch ? checked : Promise.race([checked, sleep(BLANK_SCREEN_MS)]));
    await selection.select(thread);
    thread.returning = checked.then(async () => {
      if (thread.selectedWhileDown) await selection.select(thread).catch(dropError('selecting a target again'));
      const ended = resumeNote(thread.place);
      if (ended) progress.tell(thread, ended);
      else if (thread.problem) progress.warn(thread, thread.problem);
      else userHooks.warnAbout(thread);
      thread.notice = whereabouts(thread);
    });
  }

  /** Codex drops an MCP server that policy does not list, and says nothing. */
  async #requireTools(threadId: string): Promise<void> {
    await this.parts.server.rpc
      .request(APP_SERVER.mcpServerToolCall, { threadId, server: SERVER_NAME, tool: 'ping' })
      .catch((error) => {
        throw new EnvhopError(
          'refused',
          `Codex cannot use envhop's tools (${messageOf(error)}). Check whether managed policy forbids envhop's MCP server.`,
        );
      });
  }

  async #change(method: string, params: Json): Promise<unknown> {
    const { server, threads } = this.parts;
    const { threadId, cwd, approvalPolicy, sandboxPolicy, collaborationMode } = changeSchema.parse(params);
    const thread = threads.find(threadId);
    if (!thread?.steerable) return server.rpc.request(method, params);

    const { conversation } = thread;
    if (cwd && cwd !== conversation.home.cwd && !thread.parent) {
      const roots = conversation.home.roots.filter((root) => root !== conversation.home.cwd);
      conversation.home = { cwd, roots: [cwd, ...roots] };
      thread.rememberPlace(localPlace(cwd));
    }
    // Ahead of the request, since the sync that starts the turn may come before its reply.
    if (collaborationMode && !thread.parent) conversation.isPlanning = collaborationMode.mode === 'plan';
    const reply = await server.rpc.request(method, { ...params, environments: [thread.environmentAt()] });
    conversation.approvalPolicy = approvalPolicy ?? conversation.approvalPolicy;
    conversation.sandbox = sandboxPolicy?.type ?? conversation.sandbox;
    return reply;
  }
}
