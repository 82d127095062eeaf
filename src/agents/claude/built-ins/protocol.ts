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
  /** It is allowed. `prefix` is Claude Code's shell prefix. */
  run: z.object({ id, input, prefix: z.string().optional() }),
  /** A file tool has done its work on the shadow. */
  ran: z.object({ id }),
  /** The person's hooks have run too. */
  end: z.object({ id, hasResult: z.boolean() }),
  prompt: z.object({}),
  /** A `!command` has ended. */
  typed: z.object({}),
  /** A prompt names a path after `@`. */
  mention: z.object({ mention: z.string(), agent: z.string().optional() }),
  /** It names a folder that this machine has too, which Claude Code has listed in `text`. */
  listing: z.object({ text: z.string() }),
  /** The person is typing a path after `@`. */
  complete: z.object({ start: z.string() }),
  rewind: z.object({}),
  /** The target of a row of an earlier run, or with no `row` that of the conversation. There is none for `local`. */
  label: z.object({ row: z.object({ id, session: id }).optional() }),
};

export type Requests = { [Name in keyof typeof REQUESTS]: z.infer<(typeof REQUESTS)[Name]> };

export interface Replies {
  call: {
    input?: Record<string, unknown>;
    label?: string;
    about?: string;
    /** Which of Claude Code's own permissions hold with no `check`. Each request that is saved is a few milliseconds. */
    holding?: 'any' | 'read-only';
    /** If it has a result, no `end` is needed: the hook at the end of its step does the same. */
    endsWithStep?: boolean;
  };
  check: { verdict?: Verdict; about?: string };
  run: { result?: object; isFileTool?: boolean };
  ran: object;
  end: { context?: string[] };
  prompt: { context?: string[] };
  typed: object;
  /** A file's shadow, or a folder's listing. */
  mention: { path?: string; text?: string };
  listing: { text?: string };
  complete: { suggestions?: { text: string; description: string }[] };
  rewind: { message?: string };
  label: { label?: string };
}

/** What only the mod can find out: Claude Code's verdict on another input, or the person's choice. */
export type Question =
  | { readonly tool: string; readonly input: Record<string, unknown> }
  | { readonly text: string; readonly header: string; readonly options: readonly string[] };

/** Every request has these beside its own fields: each question so far, as JSON, and its answer. */
export const answersSchema = z.object({ answers: z.record(z.string(), z.unknown()) });

/** Any request may be refused, or have to be sent again with the answer to a question. */
export type Reply<Name extends keyof Replies> = Replies[Name] & { deny?: string; question?: Question };
