import { randomUUID } from 'node:crypto';
import type { WebSocket } from 'ws';
import * as z from 'zod';
import { EnvhopError } from '../../../base/error.ts';
import { EXEC_SERVER } from '../methods.ts';
import { isObject, type Json } from '../protocol.ts';
import { INVALID_REQUEST, type Rpc, RpcError } from '../rpc.ts';
import { UNKNOWN_EXIT } from '../runtime/runtime.ts';
import { socketRpc } from '../socket-rpc.ts';
import type { Remote } from './remote.ts';

/** Sees each request before the target does. Returns the params to send, or throws to refuse. */
export type Gate = (remote: Remote, method: string, params: Json) => Promise<Json>;

const eventSchema = z.looseObject({ processId: z.string(), seq: z.int() });
const PROCESS_EVENTS: string[] = [EXEC_SERVER.processOutput, EXEC_SERVER.processExited, EXEC_SERVER.processClosed];

/**
 * Stands before Codex as one target's exec-server. It stays connected when the target does not, so a failure reaches
 * the model at once and in envhop's words, and Codex never redials in a loop.
 */
export class Bridge {
  readonly #codex: Rpc;
  /** The last sequence number that Codex has seen of each live process. */
  readonly #processes = new Map<string, { seq: number; exited: boolean }>();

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
      this.#processes.set(processId, { seq: 0, exited: false });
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
    // Reading the target's Codex config would stall each first step, and would let the target configure this machine.
    // A watch would end unnoticed with the link.
    return { ...info, capabilities: { ...info.capabilities, environmentConfigRead: false, fsWatchMissing: false } };
  }

  readonly #relay = (method: string, params: unknown): void => {
    const { data: event } = eventSchema.safeParse(params);
    const process = event && PROCESS_EVENTS.includes(method) && this.#processes.get(event.processId);
    if (!process) return;
    process.seq = event.seq;
    process.exited ||= method === EXEC_SERVER.processExited;
    if (method === EXEC_SERVER.processClosed) this.#processes.delete(event.processId);
    this.#codex.notify(method, event);
  };

  readonly #endProcesses = (reason: Error): void => {
    const chunk = Buffer.from(`\n${reason.message}\n`).toString('base64');
    for (const [processId, { seq, exited }] of this.#processes) {
      this.#relay(EXEC_SERVER.processOutput, { processId, seq: seq + 1, stream: 'stderr', chunk });
      if (!exited)
        this.#relay(EXEC_SERVER.processExited, {
          processId,
          seq: seq + 2,
          exitCode: UNKNOWN_EXIT,
          sandboxDenied: false,
        });
      this.#relay(EXEC_SERVER.processClosed, { processId, seq: seq + (exited ? 2 : 3) });
    }
  };
}
