// All that reaches into ssh2 2.0.0, for what its server lacks. test/ssh-host/commands.test.js fails if one of these breaks.
import type { EventEmitter } from 'node:events';
import type { Connection, ServerChannel } from 'ssh2';

type RequestHandler = (protocol: unknown, channel: number, type: string, wantsReply: boolean, data: unknown) => void;

interface ConnectionInternals {
  readonly _protocol: { readonly _handlers: { CHANNEL_REQUEST: RequestHandler } };
  readonly _chanMgr: { get(channel: number): EventEmitter | boolean | undefined };
}

/** The client can no longer pass output on, as in `ssh host yes | head`. */
export const END_OF_WRITE = 'eow@openssh.com';
export const SIGNAL = 'signal';

/**
 * Emits two requests on their sessions, each with its data. ssh2 drops the first always, and the second once the
 * session's input has ended. Neither takes a reply.
 */
export function emitDroppedRequests(connection: Connection): void {
  const { _protocol, _chanMgr } = connection as unknown as ConnectionInternals;
  const usual = _protocol._handlers.CHANNEL_REQUEST;
  _protocol._handlers.CHANNEL_REQUEST = (protocol, id, type, wantsReply, data) => {
    const session = _chanMgr.get(id);
    if ((type === END_OF_WRITE || type === SIGNAL) && typeof session === 'object')
      session.emit(`request:${type}`, data);
    else usual(protocol, id, type, wantsReply, data);
  };
}

/** ssh2 keeps a piece that had to wait after it has sent it, and would send it again when stderr next has to wait. */
export function forgetSentPieces(channel: ServerChannel): void {
  Object.assign(channel, { _chunk: undefined, _chunkcb: undefined, _chunkErr: undefined, _chunkcbErr: undefined });
}
