import * as z from 'zod';
import { EnvhopError } from '../../../base/error.ts';
import { dropError } from '../../../base/trace.ts';
import { isLocal } from '../../../hops/target.ts';
import type { Tool } from '../../../mcp/tool.ts';
import type { Workspaces } from '../../../threads/bring/workspaces.ts';
import type { ConversationJobs } from '../../../threads/jobs/conversation-jobs.ts';
import { recoveryNotes } from '../../../threads/notes.ts';
import type { NewPorts } from '../../../threads/ports/new-ports.ts';
import type { AppServer } from '../app-server.ts';
import { APP_SERVER } from '../methods.ts';
import type { Json } from '../protocol.ts';
import { projectRules } from '../threads/project-rules.ts';
import type { Selection } from '../threads/selection.ts';
import type { CodexThread } from '../threads/thread.ts';
import type { CodexThreads } from '../threads/threads.ts';
import { whereabouts } from '../threads/whereabouts.ts';
import type { Guard } from './guard.ts';
import { Hints } from './hints.ts';
import type { Marks } from './marks.ts';
import { recordRefusal } from './refusal-log.ts';
import type { UserHooks } from './user-hooks.ts';

interface Parts {
  readonly server: AppServer;
  readonly threads: CodexThreads;
  readonly guard: Guard;
  readonly marks: Marks;
  readonly selection: Selection;
  readonly userHooks: UserHooks;
  readonly workspaces: Workspaces<CodexThread>;
  readonly newPorts: NewPorts<CodexThread>;
  readonly jobs: ConversationJobs<CodexThread>;
}

const json = z.record(z.string(), z.unknown());

/** The unlisted tools that envhop's hooks call. One that throws blocks the call or the step. */
export function hookTools(parts: Parts): Tool[] {
  const { server, threads, guard, marks, selection, userHooks, workspaces, newPorts, jobs } = parts;
  const hook = <Input>(
    name: string,
    input: z.ZodType<Input>,
    act: (thread: CodexThread, input: Input) => unknown,
  ): Tool => ({
    name,
    input,
    async run(raw, call) {
      const output = await act(await threads.identify(call), input.parse(raw));
      return typeof output === 'string' ? output : JSON.stringify(output ? { hookSpecificOutput: output } : {});
    },
  });

  const toolUse = z.object({ tool: z.string(), input: json, call: z.string(), turn: z.string() });
  const hints = new Hints();
  const aligned = new WeakMap<CodexThread, string>();
  // No hook follows a command that outlasts its wait, as a server does.
  newPorts.tellAtOnce = (thread, note) => tell(server, thread, note);

  return [
    { name: 'ping', input: json, run: async () => '' },

    // For a `!command`: like every hook, it learns what the thread's sandbox allows.
    hook('identify', json, () => undefined),

    hook('before_tool', toolUse, async (thread, use): Promise<Json | undefined> => {
      const hookEventName = 'PreToolUse';
      try {
        const updatedInput = await guard.judge(thread, use);
        if (thread.calls.has(use.call)) {
          await workspaces.beforeCall(thread, thread.place.target);
          workspaces.noteChange(thread, thread.place.target);
        }
        if (use.tool === 'Bash') {
          hints.watch(thread.calls.get(use.call), String(use.input.command));
          newPorts.watch(thread, thread.place.target, String(use.input.command));
        }
        const notes = isLocal(thread.place.target) || thread.staleStep ? [] : await recoveryNotes(thread.machine);
        // The model reads this with the call's result.
        const additionalContext = [...notes, ...workspaces.takeNews(thread)].filter(Boolean).join('\n') || undefined;
        if (updatedInput) return { hookEventName, permissionDecision: 'allow', updatedInput, additionalContext };
        return additionalContext ? { hookEventName, additionalContext } : undefined;
      } catch (error) {
        if (!(error instanceof EnvhopError)) throw error;
        recordRefusal(thread, use, error.message);
        const permissionDecisionReason = `[${thread.place.target.id}] ${error.message}`;
        return { hookEventName, permissionDecision: 'deny', permissionDecisionReason };
      }
    }),

    hook('after_command', z.object({ call: z.string() }), async (thread, { call }) => {
      const [hint, ports] = await Promise.all([hints.after(call), newPorts.take(thread)]);
      const additionalContext = [hint, ...ports].filter(Boolean).join('\n');
      return additionalContext ? { hookEventName: 'PostToolUse', additionalContext } : undefined;
    }),

    hook('remote_command', z.object({ call: z.string(), remote: z.boolean() }), (_, { call, remote }) => {
      if (remote) marks.mark(call);
    }),

    hook('before_turn', z.object({ turn: z.string() }), async (thread, { turn }) => {
      thread.beginTurn(turn);
      await workspaces.beforeTurn(thread);
      const additionalContext = workspaces.takeNews(thread).join('\n');
      return additionalContext ? { hookEventName: 'UserPromptSubmit', additionalContext } : undefined;
    }),

    hook('before_step', z.object({ turn: z.string() }), async (thread, { turn }) => {
      thread.beginTurn(turn);
      thread.staleStep = undefined;
      if (thread.parent && !thread.isReviewer && aligned.get(thread) !== turn) {
        aligned.set(thread, turn);
        // This step's environment is fixed already, so a selection that had to be mended holds only from the next.
        if (await selection.restore(thread))
          thread.staleStep = `you were only now put back in your target. Send it again.\n${whereabouts(thread)}`;
      }
      const moved = thread.notice;
      thread.notice = undefined;
      const rules = moved ? await projectRules(server, thread) : [];
      const notice = [moved, ...rules, ...hints.whileRunning(thread)].filter(Boolean).join('\n');
      if (notice) await tell(server, thread, notice);
    }),

    hook('fresh_context', z.object({ event: z.string() }), async (thread, { event }) => {
      await thread.returning;
      const usual = isLocal(thread.place.target) && thread.selected.size <= 1;
      const where = thread.notice ?? (usual ? undefined : whereabouts(thread));
      thread.notice = undefined;
      const notes = await Promise.all([jobs.recap(thread), projectRules(server, thread)]);
      const additionalContext = [where, ...notes.flat()].filter(Boolean).join('\n');
      return additionalContext && { hookEventName: event, additionalContext };
    }),

    hook('user_hook', z.object({ key: z.string(), event: json }), (thread, { key, event }) =>
      userHooks.relay(thread, key, event),
    ),
  ];
}

/** Codex takes no input for some subagents. They hear the same with a later call. */
async function tell(server: AppServer, thread: CodexThread, text: string): Promise<boolean> {
  const items = [{ type: 'message', role: 'developer', content: [{ type: 'input_text', text }] }];
  const sent = server.rpc.request(APP_SERVER.threadInjectItems, { threadId: thread.id, items }).then(() => true);
  return (await sent.catch(dropError('telling the model'))) ?? false;
}
