import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { isObject } from '../../../base/json.ts';
import { dropError } from '../../../base/trace.ts';
import { SERVER_NAME } from '../hooks/definitions.ts';
import { APP_SERVER } from '../methods.ts';
import type { CodexThread } from '../threads/thread.ts';
import type { ClientProxy } from './proxy.ts';

export interface Option<Value extends string> {
  readonly value: Value;
  readonly label: string;
  /** What it covers, and for how long. */
  readonly detail?: string;
}

export interface Question<Value extends string> {
  readonly text: string;
  /** The ways to say yes. The first is preselected. */
  readonly options: readonly Option<Value>[];
  /** True once it needs no answer, as after a lasting answer to another question. It is then taken off the screen. */
  isSettled?(): boolean;
}

const NO: Option<'no'> = { value: 'no', label: 'Cancel' };

/** A grant can also be given in another terminal, of which nothing tells this process. */
const SETTLED_CHECK_MS = 100;

const acceptedSchema = z.object({ action: z.literal('accept'), content: z.object({ answer: z.string() }) });

/**
 * Questions from envhop to the person. They go straight to the TUI: Codex's server would answer some unseen.
 * The TUI shows one after the other, so none waits here, where one that is not on screen would block the rest.
 */
export class Dialogs {
  constructor(
    private readonly proxy: ClientProxy,
    /** False under `codex exec`. */
    readonly canAsk: boolean,
  ) {}

  /** Whether the thread's approval policy lets the person be asked about a command. */
  canApprove({ conversation: { approvalPolicy: policy } }: CodexThread): boolean {
    return this.canAsk && (typeof policy === 'string' ? policy !== 'never' : policy.granular.sandbox_approval);
  }

  /** Asks for a yes or a no. There is no answer if the question was taken off the screen. */
  confirm(thread: CodexThread, text: string): Promise<'once' | 'no' | undefined> {
    return this.choose(thread, { text, options: [{ value: 'once', label: 'Allow' }] });
  }

  /** Anything but a clear yes is a no. There is no answer if the question was settled, or the thread's turn ended. */
  async choose<Value extends string>(
    thread: CodexThread,
    { text, options, isSettled }: Question<Value>,
  ): Promise<Value | 'no' | undefined> {
    const id = `envhop-${randomUUID()}`;
    // The TUI does not know a reviewer, and does not take back a question of a subagent that is not on screen.
    const threadId = thread.root.id;
    const withdraw = () => this.proxy.withdraw(threadId, id);
    const turnEnded = thread.turn?.ended.signal;
    turnEnded?.addEventListener('abort', withdraw);
    const checking = isSettled && setInterval(() => needsNoAnswer(isSettled) && withdraw(), SETTLED_CHECK_MS).unref();
    const params = {
      threadId,
      turnId: null,
      serverName: SERVER_NAME,
      environmentId: null,
      mode: 'form',
      message: text,
      requestedSchema: formFor([...options, NO]),
      _meta: null,
    };
    const reply = await thread
      .whileAsking(this.proxy.request(APP_SERVER.mcpServerElicitationRequest, params, id))
      .catch(dropError('asking the person'));
    clearInterval(checking);
    turnEnded?.removeEventListener('abort', withdraw);
    if (!isObject(reply)) return undefined;
    const answer = acceptedSchema.safeParse(reply).data?.content.answer;
    return options.find(({ value }) => value === answer)?.value ?? 'no';
  }
}

/** A check that throws, as for a target that has been denied, leaves nothing to ask either. */
function needsNoAnswer(isSettled: () => boolean): boolean {
  try {
    return isSettled();
  } catch (error) {
    dropError('checking whether a question is settled')(error);
    return true;
  }
}

/** A form with one field, since only there are the options envhop's to word. */
function formFor(options: readonly Option<string>[]) {
  const width = Math.max(...options.map(({ label }) => label.length));
  const oneOf = options.map(({ value, label, detail }) => ({
    const: value,
    title: detail ? `${label.padEnd(width)}  ${detail}` : label,
  }));
  const answer = { type: 'string', title: '', oneOf, default: options[0]?.value };
  return { type: 'object', properties: { answer }, required: ['answer'] };
}
