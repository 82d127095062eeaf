// As it exits, the TUI prints how to reconnect to its server, which by then is gone. No setting turns that off, and
// nothing can read it back from the terminal. So envhop works out how many rows it took, and erases them.
import * as z from 'zod';
import type { Thread } from '../../../threads/thread.ts';
import { APP_SERVER } from '../methods.ts';

export const usageSchema = z.object({
  inputTokens: z.number(),
  cachedInputTokens: z.number(),
  outputTokens: z.number(),
  reasoningOutputTokens: z.number(),
});

const noticeSchema = z.object({
  threadId: z.string(),
  turn: z.object({ id: z.string() }).optional(),
  tokenUsage: z.object({ total: usageSchema }).optional(),
});

const WATCHED: readonly string[] = [
  APP_SERVER.turnStarted,
  APP_SERVER.turnCompleted,
  APP_SERVER.threadTokenUsageUpdated,
];

export class LastLines {
  /** The threads that the TUI's latest requests have closed. At its exit, the one on screen is among them. */
  readonly closed = new Set<string>();
  readonly #running = new Map<string, string>();
  readonly #usage = new Map<string, z.infer<typeof usageSchema>>();

  /** Follows a request of the TUI's. */
  request(method: string, params: unknown): void {
    const notice = method === APP_SERVER.threadUnsubscribe && noticeSchema.safeParse(params).data;
    if (notice) this.closed.add(notice.threadId);
    else this.closed.clear();
  }

  /** Follows a notification to the TUI, whose last lines depend on what it was told. */
  notification(method: string, params: unknown): void {
    const notice = WATCHED.includes(method) && noticeSchema.safeParse(params).data;
    if (!notice) return;
    const { threadId, turn, tokenUsage } = notice;
    if (tokenUsage) this.#usage.set(threadId, tokenUsage.total);
    else if (turn && method === APP_SERVER.turnStarted) this.#running.set(threadId, turn.id);
    else if (this.#running.get(threadId) === turn?.id) this.#running.delete(threadId);
  }

  /**
   * What to write to the terminal to replace those lines with the one about tokens. The person's own lines are above
   * them, so this erases only rows that were printed for certain, and returns nothing if those cannot be told.
   */
  replacement(socket: string, closed: readonly Thread[], columns: number): string | undefined {
    const [first] = closed;
    const isOne = closed.length === 1;
    const isRunning = closed.some(({ id }) => this.#running.has(id));
    // The TUI closes no thread that has had no input, and prints nothing if that was still opening.
    if (!first || (!isOne && (isRunning || closed.some(({ ephemeral }) => ephemeral)))) return undefined;

    const usage = this.#usageText(first.id);
    const printed = [
      isRunning ? 'Disconnected from this task. Any running work continues.' : 'Disconnected. No turn is running.',
      'To reconnect, run:',
      `  codex --remote unix://${socket} resume ${first.id}`,
      isRunning
        ? `Stop the current turn: run codex --remote unix://${socket} agents, select this task, and press x.`
        : '',
      // A subagent may have been on screen, and has no such line.
      isOne && usage ? `Token usage${isRunning ? ' so far' : ''}: ${usage}` : '',
    ];
    const rows = printed.reduce((sum, line) => sum + Math.ceil(line.length / columns), 0);
    return `\x1b[${rows}A\r\x1b[J${usage && `Token usage: ${usage}\n`}`;
  }

  #usageText(threadId: string): string {
    const usage = this.#usage.get(threadId);
    if (!usage || usage.inputTokens + usage.outputTokens === 0) return '';
    const { cachedInputTokens: cached, outputTokens: output, reasoningOutputTokens: reasoning } = usage;
    const input = usage.inputTokens - cached;
    const words = [
      `total=${grouped(input + output)} input=${grouped(input)}`,
      cached > 0 && `(+ ${grouped(cached)} cached)`,
      `output=${grouped(output)}`,
      reasoning > 0 && `(reasoning ${grouped(reasoning)})`,
    ];
    return words.filter(Boolean).join(' ');
  }
}

const grouped = (number: number): string => number.toLocaleString('en-US');
