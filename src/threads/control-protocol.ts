// One JSON request and one JSON reply per connection. `running/PID.json` says where each envhop listens.
import { join } from 'node:path';
import * as z from 'zod';
import { stateFolder } from '../base/folders.ts';
import { StateFile } from '../config/state-file.ts';
import { forwardStatusSchema } from '../forward/status.ts';

const threadStatusSchema = z.object({
  id: z.string(),
  /** The thread that started it, for a subagent. */
  parent: z.string().optional(),
  name: z.string().optional(),
  target: z.string(),
  cwd: z.string(),
  /** The local project that it has brought, and the folder of its copy. */
  workspace: z.object({ project: z.string(), folder: z.string() }).optional(),
  /** What carries Codex's calls there. */
  runtime: z.enum(['codex', 'shell']).optional(),
  link: z.enum(['up', 'connecting', 'lost']),
  /** Why its calls fail. */
  problem: z.string().optional(),
  /** No sandbox is in force there. */
  unconfined: z.boolean().optional(),
  /** It is in a turn. */
  working: z.boolean().optional(),
  /** A question about it is open. */
  waiting: z.boolean().optional(),
  /** How the lease that it waits for is getting on. */
  waitingFor: z.string().optional(),
  /** Its target is a lease that has ended. */
  leaseEnded: z.boolean().optional(),
});

export type ThreadStatus = z.infer<typeof threadStatusSchema>;

export const runStatusSchema = z.object({
  pid: z.int(),
  /** `codex`, `claude`, `opencode`, `mcp` or `forward`. */
  client: z.string(),
  /** What an MCP client calls itself. */
  clientName: z.string().optional(),
  cwd: z.string(),
  threads: z.array(threadStatusSchema),
  forwards: z.array(forwardStatusSchema).default([]),
});

export type RunStatus = z.infer<typeof runStatusSchema>;

/** `notes` say what the person should know about the target. */
export const switchReplySchema = runStatusSchema.extend({ notes: z.array(z.string()).default([]) });

export type SwitchReply = z.infer<typeof switchReplySchema>;

export const grantStateSchema = z.enum(['allowed', 'denied', 'unasked']);

/** `owner` is the conversation that a lease would belong to. */
export const creatingReplySchema = z.object({ state: grantStateSchema, owner: z.string().optional() });

export type CreatingReply = z.infer<typeof creatingReplySchema>;

const pinSchema = z.object({ name: z.string(), meaning: z.string(), hop: z.int().optional() });

export const requestSchema = z.discriminatedUnion('method', [
  z.object({ method: z.literal('status') }),
  z.object({ method: z.literal('standing'), target: z.string(), pins: z.array(pinSchema).optional() }),
  z.object({
    method: z.literal('creating'),
    target: z.string(),
    pins: z.array(pinSchema).optional(),
    /** The thread whose shell asks, if its agent says. */
    thread: z.string().optional(),
  }),
  z.object({
    method: z.literal('switch'),
    thread: z.string(),
    target: z.string(),
    cwd: z.string().optional(),
    bring: z.boolean().optional(),
  }),
]);

export type ControlRequest = z.infer<typeof requestSchema>;

export const runningFolder = (): string => join(stateFolder(), 'running');

export const runningFile = (name: string) =>
  new StateFile(join(runningFolder(), name), 1, z.object({ socket: z.string(), cwd: z.string().optional() }));
