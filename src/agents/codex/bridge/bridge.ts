import { randomUUID } from 'node:crypto';
import type { WebSocket } from 'ws';
import * as z from 'zod';
import { EnvhopError } from '../../../base/error.ts';
import { isObject } from '../../../base/json.ts';
import { EXEC_SERVER, isOneOf, PROCESS_EVENTS } from '../methods.ts';
import type { Json } from '../protocol.ts';
import { INVALID_REQUEST, type Rpc, RpcError } from '../rpc.ts';
import { UNKNOWN_EXIT } from '../runtime/runtime.ts';
import { socketRpc } from '../socket-rpc.ts';
import { shownCapabilities } from './allowed.ts';
import type { Remote } from './remote.ts';

/** Sees each request before the target does. Returns the params to send, or throws to refuse. */
export type Gate = (remote: Remote, method: string, params: Json) => Promise<Json>;

const eventSchema = z.looseObject({ processId: z.string(), seq: z.int() });

/** The events that Codex has been sent of a live process. */
interface Seen {
  /** The highest sequence number. */
  seq: number;
  count: number;
  exited: boolean;
  closed: boolean;
}

/**
 * Acts for Codex as one target's exec-server. It stays connected when the target does not, so a failure reaches
 * the model at once and in envhop's words, and Codex never redials in a loop.
 */
export class Bridge {
  readonly #codex: Rpc;
  readonly #processes = new Map<string, Seen>();

  constructor(
    socket: WebSocket,
    private readonly remote: Remote,
    private readonly gate: Gate,
  ) {
    this.#codex = socketRpc(socket);
    this.#codex.handlers = { request: (method, params) => this.#answer(method, isObject(params) ? params : {}) };
    remote.on('notification', this.#relay).on('lost', this.#endProcesses);
    socket.once('close', () => remote.off('notification', this.#relay).off('lost', this.#endProcesses));
  }

  async #answer(method: string, params: Json): Promise<unknown> {
    if (method === EXEC_SERVER.initialize)
      return { sessionId: params.resumeSessionId ?? randomUUID(), environmentInfo: this.#info() };
    if (method === EXEC_SERVER.environmentInfo) return this.#info();
    try {
      const connection = this.remote.current();
      const allowed = await this.gate(this.remote, method, params);
      if (method !== EXEC_SERVER.processStart) return await connection.request(method, allowed);
      const processId = String(params.processId);
      this.#processes.set(processId, { seq: 0, count: 0, exited: false, closed: false });
      return await connection.request(method, allowed).catch((error: unknown) => {
        this.#processes.delete(processId);
        throw error;
      });
    } catch (error) {
      throw error instanceof EnvhopError ? new RpcError(INVALID_REQUEST, error.message) : error;
    }
  }

  #info(): Json {
    const info = this.remote.connection?.runtime.info;
    if (!info) return { shell: { name: 'sh', path: '/bin/sh' } };
    return { ...info, capabilities: shownCapabilities(info.capabilities) };
  }

  readonly #relay = (method: string, params: unknown): void => {
    const { data: event } = eventSchema.safeParse(params);
    const process = event && isOneOf(method, ...Object.values(PROCESS_EVENTS)) && this.#processes.get(event.processId);
    if (!process) return;
    process.seq = Math.max(process.seq, event.seq);
    process.count++;
    process.exited ||= method === EXEC_SERVER.processExited;
    process.closed ||= method === EXEC_SERVER.processClosed;
    // The exec-server can send its last event ahead of earlier ones, and Codex waits for every number.
    if (process.closed && process.count >= process.seq) this.#processes.delete(event.processId);
    this.#codex.notify(method, event);
  };

  readonly #endProcesses = (reason: Error, only?: ReadonlySet<unknown>): void => {
    const chunk = Buffer.from(`\n${reason.message}\n`).toString('base64');
    for (const [processId, { seq, exited }] of this.#processes) {
      if (only && !only.has(processId)) continue;
      this.#relay(EXEC_SERVER.processOutput, { processId, seq: seq + 1, stream: 'stderr', chunk });
      if (!exited)
        this.#relay(EXEC_SERVER.processExited, {
          processId,
          seq: seq + 2,
          exitCode: UNKNOWN_EXIT,
          sandboxDenied: false,
        });
      this.#relay(EXEC_SERVER.processClosed, { processId, seq: seq + (exited ? 2 : 3) });
      this.#processes.delete(processId);
    }
  };
}
