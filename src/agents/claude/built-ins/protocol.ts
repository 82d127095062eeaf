// What the mod sends to envhop, and gets back. Each request is one POST of JSON over a private socket.
import * as z from 'zod';

const input = z.record(z.string(), z.unknown());
const id = z.string().min(1);

export const verdictSchema = z.looseObject({
  decision: z.enum(['allow', 'ask', 'deny']),
  reason: z.string().optional(),
  /** The settings rule that decided. */
  rule: z.string().optional(),
  /** There if one of the person's hooks decided. */
  hook: z.string().optional(),
});

export type Verdict = z.infer<typeof verdictSchema>;

export const REQUESTS = {
  /** The model has made a call. `tools` is all that its agent is offered. */
  call: z.object({ id, tool: z.string(), agent: z.string().optional(), input, tools: z.array(z.string()).optional() }),
  /** Claude Code has judged it, as if it were local. */
  check: z.object({ id, input, verdict: verdictSchema, isReadOnly: z.boolean(), hasPerson: z.boolean() }),
  /** To a `Step`. */
  answer: z.object({ id, answer: z.unknown() }),
  /** It is allowed. `prefix` is Claude Code's shell prefix. */
  run: z.object({ id, input, prefix: z.string().optional() }),
  /** A file tool has done its work on the shadow. */
  ran: z.object({ id }),
  /** The person's hooks have run too. */
  end: z.object({ id, hasResult: z.boolean() }),
  prompt: z.object({}),
  mention: z.object({ mention: z.string(), agent: z.string().optional() }),
  listing: z.object({}),
  rewind: z.object({}),
  /** For a row of an earlier run. */
  label: z.object({ id }),
};

export type Requests = { [Name in keyof typeof REQUESTS]: z.infer<(typeof REQUESTS)[Name]> };

/** What envhop has to know before it decides: Claude Code's verdict on another input, or the person's choice. */
export type Step =
  | { readonly query: { readonly tool: string; readonly input: Record<string, unknown> } }
  | { readonly question: string; readonly header: string; readonly options: readonly string[] };

export interface Replies {
  call: { input?: Record<string, unknown>; label?: string; about?: string };
  check: { step?: Step; verdict?: Verdict };
  answer: Replies['check'];
  run: { result?: object; isFileTool?: boolean };
  ran: object;
  end: { context?: string[] };
  prompt: { context?: string[] };
  mention: { path?: string };
  listing: { text?: string };
  rewind: { message?: string };
  label: { label?: string };
}

/** Any request may be refused. */
export type Reply<Name extends keyof Replies> = Replies[Name] & { deny?: string };
