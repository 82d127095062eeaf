// As it exits, the TUI prints how to reconnect to its server, which by then is gone. No setting turns that off, and
// nothing can read it back from the terminal. So envhop works out how many rows it took, and erases them.
import * as z from 'zod';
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
  readonly #running = new Map<string, string>();
  readonly #usage = new Map<string, z.infer<typeof usageSchema>>();

  /** Follows a notification to the TUI, whose last lines depend on what it was told. */
  watch(method: string, params: unknown): void {
    const notice = WATCHED.includes(method) && noticeSchema.safeParse(params).data;
    if (!notice) return;
    const { threadId, turn, tokenUsage } = notice;
    if (tokenUsage) this.#usage.set(threadId, tokenUsage.total);
    else if (turn && method === APP_SERVER.turnStarted) this.#running.set(threadId, turn.id);
    else if (this.#running.get(threadId) === turn?.id) this.#running.delete(threadId);
  }

  /**
   * What to write to the terminal to replace those lines with the one about tokens. If a subagent may have been on screen
   * instead, the count may be too high, so the first line stays.
   */
  replacement(socket: string, threadId: string, hasSubagents: boolean, columns: number): string {
    const isRunning = this.#running.has(threadId);
    const usage = this.#usageText(threadId);
    const first = isRunning
      ? 'Disconnected from this task. Any running work continues.'
      : 'Disconnected. No turn is running.';
    const printed = [
      hasSubagents ? '' : first,
      'To reconnect, run:',
      `  codex --remote unix://${socket} resume ${threadId}`,
      isRunning
        ? `Stop the current turn: run codex --remote unix://${socket} agents, select this task, and press x.`
        : '',
      usage && `Token usage${isRunning ? ' so far' : ''}: ${usage}`,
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
