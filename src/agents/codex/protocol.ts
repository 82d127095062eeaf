// The parts of the app-server's messages that envhop reads. Loose objects keep the rest, to be passed on.
import * as z from 'zod';

export const environmentSchema = z.object({
  environmentId: z.string(),
  cwd: z.string(),
  runtimeWorkspaceRoots: z.array(z.string()).nullish(),
});

export type Environment = z.infer<typeof environmentSchema>;

export const threadInfoSchema = z.looseObject({
  id: z.string(),
  cwd: z.string(),
  parentThreadId: z.string().nullish(),
  forkedFromId: z.string().nullish(),
  agentNickname: z.string().nullish(),
  source: z.unknown().optional(),
  ephemeral: z.boolean().optional(),
  /** False for a subagent whose environments can only be added to. */
  canAcceptDirectInput: z.boolean().nullish(),
  environments: z.array(environmentSchema).nullish(),
});

export type ThreadInfo = z.infer<typeof threadInfoSchema>;

const reviewerSchema = z.object({ subAgent: z.literal('review') });
const spawnedSchema = z.object({ subAgent: z.object({ thread_spawn: z.object({ agent_path: z.string() }) }) });

export const isReviewer = ({ source }: ThreadInfo): boolean => reviewerSchema.safeParse(source).success;

/** What the TUI calls a subagent: its path, such as `/root/checker`, or else its nickname. */
export const subagentName = ({ id, source, agentNickname }: ThreadInfo): string =>
  spawnedSchema.safeParse(source).data?.subAgent.thread_spawn.agent_path ?? agentNickname ?? id;

export const approvalPolicySchema = z.union([
  z.string(),
  z.object({ granular: z.looseObject({ sandbox_approval: z.boolean() }) }),
]);

export type ApprovalPolicy = z.infer<typeof approvalPolicySchema>;

export const sandboxPolicySchema = z.looseObject({ type: z.string() });

export const collaborationModeSchema = z.object({ mode: z.string() }).nullish();

/** The reply to a request that starts, resumes or forks a thread. */
export const openedThreadSchema = z.looseObject({
  thread: threadInfoSchema,
  cwd: z.string(),
  runtimeWorkspaceRoots: z.array(z.string()).nullish(),
  approvalPolicy: approvalPolicySchema,
  sandbox: sandboxPolicySchema,
  collaborationMode: collaborationModeSchema,
});

export type OpenedThread = z.infer<typeof openedThreadSchema>;

export const hookInfoSchema = z.object({
  key: z.string(),
  eventName: z.string(),
  handlerType: z.string(),
  matcher: z.string().nullish(),
  command: z.string().optional(),
  async: z.boolean().optional(),
  server: z.string().optional(),
  tool: z.string().optional(),
  timeoutSec: z.number(),
  source: z.string(),
  enabled: z.boolean(),
  currentHash: z.string(),
  trustStatus: z.string(),
});

export type HookInfo = z.infer<typeof hookInfoSchema>;

export type Json = Record<string, unknown>;
