import { randomUUID } from 'node:crypto';
import pLimit from 'p-limit';
import * as z from 'zod';
import { dropError } from '../../../base/trace.ts';
import type { Answer } from '../../../policy/consent.ts';
import { SERVER_NAME } from '../hooks/definitions.ts';
import { APP_SERVER } from '../methods.ts';
import { isObject } from '../protocol.ts';
import type { CodexThread } from '../threads/thread.ts';
import type { ClientProxy } from './proxy.ts';

const acceptedSchema = z.object({
  action: z.literal('accept'),
  _meta: z.object({ persist: z.enum(['session', 'always']).optional() }).nullish(),
});

/** Questions from envhop to the person. They go straight to the TUI: Codex's server would answer some unseen. */
export class Dialogs {
  /** Runs one question at a time, since its answer may settle those that wait. */
  readonly oneAtATime = pLimit(1);

  constructor(
    private readonly proxy: ClientProxy,
    /** False under `codex exec`. */
    readonly canAsk: boolean,
  ) {}

  /** Whether the thread's approval policy lets the person be asked about a command. */
  canApprove({ conversation: { approvalPolicy: policy } }: CodexThread): boolean {
    return this.canAsk && (typeof policy === 'string' ? policy !== 'never' : policy.granular.sandbox_approval);
  }

  /** Anything but a clear yes is a no, and so is the end of the thread's turn. */
  async ask(thread: CodexThread, message: string, offerLasting: boolean): Promise<Answer> {
    return (await this.answerTo(thread, message, offerLasting)) ?? 'no';
  }

  /** The same, but with no answer if the question was taken off the screen. */
  async answerTo(thread: CodexThread, message: string, offerLasting: boolean): Promise<Answer | undefined> {
    const id = `envhop-${randomUUID()}`;
    const withdraw = () => this.proxy.withdraw(thread.id, id);
    const turnEnded = thread.turn?.ended.signal;
    turnEnded?.addEventListener('abort', withdraw);
    const params = {
      threadId: thread.id,
      turnId: null,
      serverName: SERVER_NAME,
      environmentId: null,
      mode: 'form',
      message,
      requestedSchema: { type: 'object', properties: {} },
      _meta: { codex_approval_kind: 'mcp_tool_call', persist: offerLasting ? ['session', 'always'] : [] },
    };
    const reply = await this.proxy
      .request(APP_SERVER.mcpServerElicitationRequest, params, id)
      .catch(dropError('asking the person'));
    turnEnded?.removeEventListener('abort', withdraw);
    if (!isObject(reply)) return undefined;
    const { data } = acceptedSchema.safeParse(reply);
    return data ? (offerLasting && data._meta?.persist) || 'once' : 'no';
  }
}
