import { setImmediate as nextTick } from 'node:timers/promises';
import * as z from 'zod';
import { EnvhopError } from '../../base/error.ts';
import { parseJson } from '../../base/json.ts';

/** Codex's JSON-RPC has no `jsonrpc` member. Members that envhop does not know are kept, to be passed on. */
const messageSchema = z.looseObject({
  id: z.union([z.string(), z.number()]).optional(),
  method: z.string().optional(),
  params: z.unknown().optional(),
  result: z.unknown().optional(),
  error: z.object({ code: z.number(), message: z.string(), data: z.unknown().optional() }).optional(),
});

const envelopeSchema = messageSchema.pick({ id: true, method: true });
/** The same members at the start of a message that is cut or garbled further on. */
const ENVELOPE = /^\{(?:,?"(?:id|method)":(?:\d+|"[^"\\]*")(?=,))+/;

export const INVALID_REQUEST = -32600;
export const UNKNOWN_METHOD = -32601;
export const INVALID_PARAMS = -32602;
export const INTERNAL_ERROR = -32603;

export class RpcError extends Error {
  constructor(
    readonly code: number,
    message: string,
    readonly data?: unknown,
  ) {
    super(message);
  }
}

/** What `receive` throws for text that is no message. */
export class UnreadableError extends EnvhopError {
  constructor(
    /** False if it may have been the reply to any request. */
    readonly attributed: boolean,
  ) {
    super('bad-reply', 'Codex sent a message that envhop cannot read. What was asked of it may have been done.');
  }
}

export interface RpcHandlers {
  /** Returns the result. A rejection becomes the error reply. */
  request?(method: string, params: unknown, id: string | number): unknown;
  notification?(method: string, params: unknown): void;
}

/** One end of a JSON-RPC conversation, on any transport that carries whole messages. */
export class Rpc {
  handlers: RpcHandlers = {};
  readonly #pending = new Map<string | number, { resolve(result: unknown): void; reject(error: Error): void }>();
  #nextId = 1;
  #closed: Error | undefined;

  constructor(private readonly send: (text: string) => void) {}

  request(method: string, params?: unknown, id: string | number = this.#nextId++): Promise<unknown> {
    if (this.#closed) return Promise.reject(this.#closed);
    return new Promise((resolve, reject) => {
      this.#pending.set(id, { resolve, reject });
      this.#write({ id, method, params });
    });
  }

  notify(method: string, params?: unknown): void {
    this.#write({ method, params });
  }

  /** Throws if the text is no message. Awaiting it keeps a forwarded reply ahead of the messages that followed it. */
  async receive(text: string): Promise<void> {
    const { id, method, params, result, error } = this.#parse(text);
    if (method !== undefined) {
      if (id === undefined) this.handlers.notification?.(method, params);
      else void this.#answer(id, method, params);
      return;
    }
    const waiting = id === undefined ? undefined : this.#pending.get(id);
    if (id === undefined || !waiting) return;
    this.#pending.delete(id);
    if (error) waiting.reject(new RpcError(error.code, error.message, error.data));
    else waiting.resolve(result);
    await nextTick();
  }

  /** Stops waiting for the reply to a request. */
  abandon(id: string | number, reason: Error): void {
    this.#pending.get(id)?.reject(reason);
    this.#pending.delete(id);
  }

  abandonAll(reason: Error): void {
    for (const id of this.#pending.keys()) this.abandon(id, reason);
  }

  close(reason: Error): void {
    this.#closed ??= reason;
    this.abandonAll(reason);
  }

  /** If the text is no message, whoever waits for it is told, as far as its start says who that is. */
  #parse(text: string): z.infer<typeof messageSchema> {
    const json = parseJson(text);
    const message = messageSchema.safeParse(json).data;
    const answers = message?.id !== undefined && (message.error !== undefined || message.result !== undefined);
    if (message && (answers || message.method !== undefined)) return message;

    const { id, method } = envelopeSchema.safeParse(json ?? parseJson(`${ENVELOPE.exec(text)?.[0]}}`)).data ?? {};
    const error = new UnreadableError(method !== undefined || (id !== undefined && this.#pending.has(id)));
    if (id !== undefined && method === undefined) this.abandon(id, error);
    else if (id !== undefined) this.#write({ id, error: { code: INVALID_REQUEST, message: error.message } });
    throw error;
  }

  async #answer(id: string | number, method: string, params: unknown): Promise<void> {
    try {
      if (!this.handlers.request) throw new RpcError(UNKNOWN_METHOD, `Nothing answers ${method}.`);
      this.#write({ id, result: (await this.handlers.request(method, params, id)) ?? null });
    } catch (error) {
      if (error === NO_REPLY) return;
      const { code = INTERNAL_ERROR, data } = error instanceof RpcError ? error : {};
      this.#write({ id, error: { code, message: error instanceof Error ? error.message : String(error), data } });
    }
  }

  #write(message: object): void {
    if (!this.#closed) this.send(withoutLoneSurrogates(JSON.stringify(message)));
  }
}

/** Text that was cut inside a character has one. Codex cannot parse its escape, and would never answer. */
const withoutLoneSurrogates = (json: string): string =>
  json.includes('\\ud') ? json.replace(/\\(?:\\|(ud[89a-f]..))/g, (all, lone) => (lone ? '\ufffd' : all)) : json;

/** Thrown by a handler whose caller has withdrawn the request. */
export const NO_REPLY = new Error('The request was withdrawn.');
