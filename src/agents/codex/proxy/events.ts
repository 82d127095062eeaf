import * as z from 'zod';
import { HOOK_TAG } from '../hooks/definitions.ts';
import type { UserHooks } from '../hooks/user-hooks.ts';
import { type AnyItem, anyItemSchema, mayAct, pathsIn } from '../labels/items.ts';
import { APP_SERVER } from '../methods.ts';
import { approvalPolicySchema, collaborationModeSchema, type Json, sandboxPolicySchema } from '../protocol.ts';
import type { CodexThread } from '../threads/thread.ts';
import type { CallLog } from './call-log.ts';

export const turnSchema = z.object({ turn: z.object({ id: z.string(), rootTurnId: z.string().nullish() }) });
export const reviewSchema = z.object({ targetItemId: z.string().nullish(), review: z.object({ status: z.string() }) });
export const settingsSchema = z.object({
  threadSettings: z.object({
    approvalPolicy: approvalPolicySchema,
    sandboxPolicy: sandboxPolicySchema,
    collaborationMode: collaborationModeSchema,
  }),
});
export const hookSchema = z.object({
  run: z.looseObject({
    eventName: z.string(),
    handlerType: z.string(),
    status: z.string(),
    statusMessage: z.string().nullish(),
    entries: z.array(z.object({ text: z.string() })),
  }),
});

/** Keeps a thread's state in step with what the server says of it. */
export function follow(thread: CodexThread, method: string, params: Json, callLog: CallLog): void {
  if (method === APP_SERVER.turnStarted || method === APP_SERVER.turnCompleted) {
    const turn = turnSchema.safeParse(params).data?.turn;
    if (method === APP_SERVER.turnCompleted) {
      if (turn?.id === thread.turn?.id) thread.endTurn();
    } else if (turn && !isReviewersTurn(thread, turn)) thread.beginTurn(turn.id);
  } else if (method === APP_SERVER.itemStarted || method === APP_SERVER.itemCompleted) {
    const item = anyItemSchema.safeParse(params.item).data;
    if (item && mayAct(item)) followItem(thread, item, method === APP_SERVER.itemCompleted, callLog);
    if (item?.type === 'enteredReviewMode') thread.beginTurn(String(params.turnId));
  } else if (method === APP_SERVER.itemCommandExecutionTerminalInteraction) {
    callLog.typed(thread, String(params.itemId), String(params.stdin));
  } else if (method === APP_SERVER.itemAutoApprovalReviewCompleted) {
    const { targetItemId, review } = reviewSchema.safeParse(params).data ?? {};
    const call = thread.calls.get(targetItemId ?? '');
    if (call)
      Object.assign(call, { approved: review?.status === 'approved', decision: `auto-review: ${review?.status}` });
  } else if (method === APP_SERVER.threadSettingsUpdated && !thread.parent) {
    const settings = settingsSchema.safeParse(params).data?.threadSettings;
    if (settings)
      Object.assign(thread.conversation, {
        approvalPolicy: settings.approvalPolicy,
        sandbox: settings.sandboxPolicy.type,
        isPlanning: settings.collaborationMode?.mode === 'plan',
      });
  }
}

/** A review's own turn has no `turn/started`. The one that comes is its reviewer's, and is never completed. */
const isReviewersTurn = (thread: CodexThread, { rootTurnId }: z.infer<typeof turnSchema>['turn']): boolean =>
  !thread.parent && thread.turn !== undefined && thread.turn.id === rootTurnId;

function followItem(thread: CodexThread, item: AnyItem, completed: boolean, callLog: CallLog): void {
  const call = thread.calls.get(item.id);
  if (call && item.type === 'fileChange') Object.assign(call, { paths: pathsIn(item), changes: item.changes });
  if (!completed) callLog.started(thread, item);
  else {
    callLog.completed(thread, item);
    call?.onExit?.(item.exitCode);
    thread.calls.delete(item.id);
  }
}

/** Hides envhop's own hook runs unless they blocked something, and the failed start of a hook that a relay ran. */
export function shownHookRun(params: Json, userHooks: UserHooks): Json | undefined {
  const run = hookSchema.safeParse(params).data?.run;
  if (!run) return params;
  if (run.statusMessage === HOOK_TAG) return ['blocked', 'stopped'].includes(run.status) ? params : undefined;
  const neverStarted = run.status === 'failed' && run.entries.some(({ text }) => text.includes('(os error 2)'));
  const relayed = run.handlerType === 'command' && neverStarted && userHooks.isRelayed(run.eventName);
  return relayed ? { ...params, run: { ...run, status: 'completed', entries: [] } } : params;
}
