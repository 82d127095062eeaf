import type { WebSocket } from 'ws';
import { EnvhopError } from '../../base/error.ts';
import { traceDropped } from '../../base/trace.ts';
import { Rpc } from './rpc.ts';

/** Codex drops a connection on a frame of over 16 MiB, but takes a larger message in pieces. */
const FRAME_BYTES = 1 << 20;

export function socketRpc(socket: WebSocket): Rpc {
  const rpc = new Rpc((text) => {
    const bytes = Buffer.from(text);
    for (let start = 0; start < bytes.length; start += FRAME_BYTES) {
      const end = start + FRAME_BYTES;
      socket.send(bytes.subarray(start, end), { binary: false, fin: end >= bytes.length });
    }
  });
  const hangUp = (error: unknown) => {
    traceDropped('talking to Codex over a socket', error);
    socket.terminate();
  };
  socket.on('message', (data) => rpc.receive(data.toString()).catch(hangUp));
  socket.on('error', hangUp);
  socket.on('close', () => rpc.close(new EnvhopError('cancelled', 'Codex closed its connection to envhop.')));
  return rpc;
}
