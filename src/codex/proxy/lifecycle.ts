import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { isLocal, LOCAL } from '../../target/target.ts';
import { loadPlace } from '../../threads/place.ts';
import type { AppServer } from '../app-server.ts';
import type { UserHooks } from '../hooks/user-hooks.ts';
import type { Plan } from '../launch/plan.ts';
import { approvalPolicySchema, type Json, openedThreadSchema, sandboxPolicySchema } from '../protocol.ts';
import { whereabouts } from '../threads/reports.ts';
import type { Selection } from '../threads/selection.ts';
import type { Switcher } from '../threads/switcher.ts';
import type { Thread } from '../threads/thread.ts';
import { localPlace, type Threads } from '../threads/threads.ts';
import type { Progress } from './progress.ts';

interface Parts {
  readonly server: AppServer;
  readonly plan: Plan;
  readonly threads: Threads;
  readonly selection: Selection;
  readonly switcher: Switcher;
  readonly progress: Progress;
  readonly userHooks: UserHooks;
}

const changeSchema = z.object({
  threadId: z.string(),
  cwd: z.string().nullish(),
  approvalPolicy: approvalPolicySchema.nullish(),
  sandboxPolicy: sandboxPolicySchema.nullish(),
});

/** Lets the TUI draw a resumed thread before a question about it can appear. */
const DRAW_MS = 200;

/**
 * Keeps each thread in its place through the requests that would move it. Left alone, Codex gives a new, resumed or
 * forked thread every environment that it knows, and so `local` after a restart.
 */
export class Lifecycle {
  /** The conversation that the client opened last. */
  latest: Thread | undefined;

  constructor(private readonly parts: Parts) {}

  request(method: string, params: Json): Promise<unknown> {
    if (method === 'thread/start') return this.#start(params);
    if (method === 'thread/resume' || method === 'thread/fork') return this.#reopen(method, params);
    if (method === 'turn/start' || method === 'thread/settings/update') return this.#change(method, params);
    return this.parts.server.rpc.request(method, params);
  }

  async #start(params: Json): Promise<unknown> {
    const { server, threads, plan } = this.parts;
    const local = {
      environmentId: LOCAL.id,
      cwd: params.cwd ?? plan.cwd,
      runtimeWorkspaceRoots: params.runtimeWorkspaceRoots,
    };
    const reply = await server.rpc.request('thread/start', { ...params, environments: [local] });
    this.latest = threads.open(openedThreadSchema.parse(reply));
    return reply;
  }

  async #reopen(method: string, params: Json): Promise<unknown> {
    const { server, threads, selection } = this.parts;
    const sourceId = String(params.threadId);
    const source = threads.find(sourceId);
    // Read first: a record that cannot be read must fail the resume, not leave the thread local.
    const saved = source?.place ?? loadPlace(sourceId);
    const reply = await server.rpc.request(method, params);
    const opened = openedThreadSchema.parse(reply);
    // The TUI resumes a subagent only to show it.
    if (opened.thread.parentThreadId && method === 'thread/resume') return reply;

    const isPlain = !saved || isLocal(saved.target);
    const known = threads.find(opened.thread.id);
    const thread = known ?? threads.open(opened, saved);
    this.latest = thread;
    thread.hasHistory = true;
    thread.invited = source?.invited ?? false;
    if (method === 'thread/fork' && saved) await threads.save(thread);
    await selection.select(thread, thread.place);
    if (!known && !isPlain) await this.#return(thread);
    return reply;
  }

  async #return(thread: Thread): Promise<void> {
    const { plan, switcher, progress, userHooks } = this.parts;
    thread.returning = (async () => {
      if (!plan.batch) await sleep(DRAW_MS);
      const problem = await switcher.reenter(thread);
      if (problem) progress.warn(thread, problem);
      else userHooks.warnAbout(thread);
      thread.notice = whereabouts(thread, problem);
    })();
    if (plan.batch) await thread.returning;
  }

  async #change(method: string, params: Json): Promise<unknown> {
    const { server, threads } = this.parts;
    const { threadId, cwd, approvalPolicy, sandboxPolicy } = changeSchema.parse(params);
    const thread = threads.find(threadId);
    if (!thread?.steerable) return server.rpc.request(method, params);

    const { conversation } = thread;
    if (cwd && cwd !== conversation.home.cwd && !thread.parent) {
      const roots = conversation.home.roots.filter((root) => root !== conversation.home.cwd);
      conversation.home = { cwd, roots: [cwd, ...roots] };
      if (isLocal(thread.place.target)) thread.place = localPlace(cwd);
    }
    const reply = await server.rpc.request(method, { ...params, environments: [thread.environmentAt()] });
    conversation.approvalPolicy = approvalPolicy ?? conversation.approvalPolicy;
    conversation.sandbox = sandboxPolicy?.type ?? conversation.sandbox;
    return reply;
  }
}
