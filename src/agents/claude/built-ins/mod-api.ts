// The part of Claude Code's interface for mods that envhop's uses.
import type { Verdict } from './protocol.ts';

type Json = Record<string, unknown>;
export type Element = { readonly element: unique symbol };
export type Elements = Record<'Box' | 'Text', (props: Json) => Element>;

export interface Engine {
  readonly plugin: { readonly root: string };
  readonly session: { id(): Promise<string> };
  readonly env: { get(name: string): Promise<string | undefined> };
  readonly http: { fetch(url: string, init: Json): Promise<{ text: string }> };
  readonly tool: { check(call: { tool: string; input: Json }): Promise<Verdict> };
  readonly ui: {
    ask(question: string, options: { header: string; options: readonly string[] }): Promise<string>;
    log(text: string): void;
    resolve(event: object): Elements;
  };
}

/** A call's arguments lie beside these. */
export type ToolEvent = Json & { tool: string; tool_use_id: string; agentId?: string };

export interface Outcome {
  deny?: string;
  result?: unknown;
  text?: string;
  isError?: true;
  context?: readonly string[];
}

/** Of what the hooks in Claude Code's settings return, the part that is for the model. */
export interface HookWords {
  additionalContext?: readonly string[];
  block?: string;
}

interface Row {
  tool: string;
  tool_use_id: string;
}

type Drawing<Props> = [{ props: Props }, Element];

/** Each event's input and result. */
interface Events {
  'tool.offer': [{ tool: string; agentId?: string }, object];
  'tool.call': [ToolEvent, Outcome];
  'tool.check': [{ input: Json; tool_use_id?: string; isReadOnly?: true; approver?: string }, Verdict];
  'tool.run': [ToolEvent, Outcome];
  'classic.PreToolUse': [ToolEvent, HookWords];
  'classic.PostToolUse': [{ tool_use_id: string }, HookWords];
  'classic.PostToolUseFailure': [{ tool_use_id: string }, HookWords];
  'prompt.submit': [{ context?: readonly string[] }, object];
  'prompt.mention': [{ mention: string; path: string; agentId?: string }, object];
  'prompt.attachment': [{ type: string; text: string }, { text: string | null }];
  'prompt.autocomplete': [{ token: string }, { suggestions: readonly object[] }];
  'command.run': [{ command: string }, object];
  'session.append': [{ message: object }, object];
  'session.load': [{ id?: string; messages?: unknown }, { skip?: string }];
  'ui.render': Drawing<Row & { calls: readonly Row[] }>;
}

type Hook<Name extends keyof Events, More = unknown> = (
  $: Engine,
  event: Events[Name][0],
  next: ((event: Events[Name][0]) => Promise<Events[Name][1]>) & More,
) => Events[Name][1] | Promise<Events[Name][1]>;

interface Registration<Name extends keyof Events> {
  /** Without it, a hook that throws or hangs is skipped. */
  catch(handler: Hook<Name, { called: boolean }>): void;
}

export interface On {
  <Name extends keyof Events>(name: Name, hook: Hook<Name>): Registration<Name>;
  <Name extends keyof Events>(name: Name, matcher: Json, hook: Hook<Name>): Registration<Name>;
}
