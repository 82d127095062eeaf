import { LOCAL } from '../../../hops/target.ts';
import { APP_SERVER } from '../methods.ts';
import { isObject, type Json } from '../protocol.ts';
import type { Threads } from '../threads/threads.ts';
import { changesSchema, itemSchema, labelChanges, labelItem } from './items.ts';
import type { Style } from './styles.ts';

interface Context {
  readonly threadId?: unknown;
  readonly turnId?: unknown;
}

const ACTING = ['commandExecution', 'fileChange', 'imageView'];
const HOLDS_ITEMS = /^(thread\/|turn\/|review\/|item\/(started|completed)$)/;

/** Writes into each item that a client is sent the target where it ran. */
export class Labels {
  constructor(
    private readonly threads: Threads,
    private readonly style: Style,
  ) {}

  reply(method: string, request: Json, result: unknown): unknown {
    return HOLDS_ITEMS.test(method) ? this.#walk(result, request) : result;
  }

  notification(method: string, params: Json): unknown {
    const { style } = this;
    const target = () => this.#targetOf(String(params.itemId), params);
    if (method === APP_SERVER.itemCommandExecutionOutputDelta || method === APP_SERVER.itemFileChangeOutputDelta) {
      return { ...params, delta: style.output(target(), String(params.delta)) };
    }
    if (method === APP_SERVER.itemFileChangePatchUpdated) {
      // The model is still writing this patch, so it is no call yet.
      const current = this.threads.find(String(params.threadId))?.place.target ?? LOCAL;
      return { ...params, changes: labelChanges(changesSchema.catch([]).parse(params.changes), current.id, style) };
    }
    if (method === APP_SERVER.turnDiffUpdated) return { ...params, diff: style.text(String(params.diff)) };
    return HOLDS_ITEMS.test(method) ? this.#walk(params, {}) : params;
  }

  /** History comes in many shapes, each of which names its thread and turn somewhere above the items. */
  #walk(value: unknown, outer: Context): unknown {
    if (Array.isArray(value)) return value.map((element) => this.#walk(element, outer));
    if (!isObject(value)) return value;
    // Another tool's arguments and results are not Codex's to read.
    if (value.type === 'mcpToolCall' || value.type === 'dynamicToolCall') return value;
    const item = ACTING.includes(String(value.type)) && itemSchema.safeParse(value).data;
    if (item)
      return labelItem(item, item.source === 'userShell' ? LOCAL.id : this.#targetOf(item.id, outer), this.style);
    const context = {
      threadId: 'turns' in value ? value.id : (value.threadId ?? outer.threadId),
      turnId: 'items' in value ? value.id : (value.turnId ?? outer.turnId),
    };
    return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, this.#walk(member, context)]));
  }

  #targetOf(itemId: string, { threadId, turnId }: Context): string {
    const turn = typeof turnId === 'string' ? turnId : undefined;
    // envhop notes each call before it runs, so any other is from a run of plain Codex.
    return this.threads.journalOf(String(threadId)).targetOf(itemId, turn) ?? LOCAL.id;
  }
}
