import { isObject } from '../../../base/json.ts';
import { LOCAL } from '../../../hops/target.ts';
import { APP_SERVER, mayHoldItems } from '../methods.ts';
import type { Json } from '../protocol.ts';
import type { CodexThreads } from '../threads/threads.ts';
import { anyItemSchema, changesSchema, isKnownAction, labelChanges, labelItem, mayAct } from './items.ts';
import type { Style } from './styles.ts';

interface Context {
  readonly threadId?: unknown;
  readonly turnId?: unknown;
}

/** Writes into each item that a client is sent the target where it ran. */
export class Labels {
  constructor(
    private readonly threads: CodexThreads,
    private readonly style: Style,
  ) {}

  reply(method: string, request: Json, result: unknown): unknown {
    return mayHoldItems(method) ? this.#walk(result, request) : result;
  }

  notification(method: string, params: Json): unknown {
    const { style } = this;
    const target = () => this.#notedTarget(String(params.itemId), params) ?? LOCAL.id;
    if (method === APP_SERVER.itemCommandExecutionOutputDelta || method === APP_SERVER.itemFileChangeOutputDelta) {
      return { ...params, delta: style.output(target(), String(params.delta)) };
    }
    if (method === APP_SERVER.itemFileChangePatchUpdated) {
      // The model is still writing this patch, so it is no call yet.
      const current = this.threads.find(String(params.threadId))?.place.target ?? LOCAL;
      return { ...params, changes: labelChanges(changesSchema.catch([]).parse(params.changes), current.id, style) };
    }
    if (method === APP_SERVER.turnDiffUpdated) return { ...params, diff: style.text(String(params.diff)) };
    return mayHoldItems(method) ? this.#walk(params, {}) : params;
  }

  /** History comes in many shapes, each of which names its thread and turn somewhere above the items. */
  #walk(value: unknown, outer: Context, isItem = false): unknown {
    if (Array.isArray(value)) return value.map((element) => this.#walk(element, outer, isItem));
    if (!isObject(value)) return value;
    // Another tool's arguments and results are not Codex's to read.
    if (value.type === 'mcpToolCall' || value.type === 'dynamicToolCall') return value;
    const item = (isItem || isKnownAction(value)) && anyItemSchema.safeParse(value).data;
    if (item && mayAct(item)) {
      const target = item.source === 'userShell' ? LOCAL.id : this.#notedTarget(item.id, outer);
      // A kind of call that the guard does not know is not noted, and a guess must not be shown as a fact.
      return labelItem(item, target ?? (isKnownAction(item) ? LOCAL.id : 'unknown target'), this.style);
    }
    const context = {
      threadId: 'turns' in value ? value.id : (value.threadId ?? outer.threadId),
      turnId: 'items' in value ? value.id : (value.turnId ?? outer.turnId),
    };
    return Object.fromEntries(
      Object.entries(value).map(([key, member]) => [
        key,
        this.#walk(member, context, key === 'item' || key === 'items'),
      ]),
    );
  }

  /** envhop notes each command, patch and image before it runs, so any other is from a run of plain Codex. */
  #notedTarget(itemId: string, { threadId, turnId }: Context): string | undefined {
    const turn = typeof turnId === 'string' ? turnId : undefined;
    return this.threads.journalOf(String(threadId)).targetOf(itemId, turn);
  }
}
