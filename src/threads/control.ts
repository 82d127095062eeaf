import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { json } from 'node:stream/consumers';
import { EnvhopError, messageOf } from '../base/error.ts';
import { thisProcess } from '../base/this-process.ts';
import { dropError } from '../base/trace.ts';
import type { ForwardStatus } from '../forward/status.ts';
import type { Pin } from '../hops/pin.ts';
import { parseTarget, type Target } from '../hops/target.ts';
import { controlSocket } from '../policy/agent.ts';
import type { GrantState } from '../policy/consent.ts';
import {
  type CreatingReply,
  type RunStatus,
  requestSchema,
  runningFile,
  type SwitchReply,
  type ThreadStatus,
} from './control-protocol.ts';
import type { Move } from './switcher.ts';

export interface Controlled {
  /** `codex`, `claude`, `opencode`, `mcp` or `forward`. */
  readonly client: string;
  /** What an MCP client calls itself, once it has said so. */
  clientName?(): string | undefined;
  threads(): readonly ThreadStatus[];
  forwards(): readonly ForwardStatus[];
  /** The person's own move: it needs no grant, though a denial holds. Returns the notes on the new place. */
  switchThread(threadId: string, move: Pick<Move, 'target' | 'cwd' | 'bring'>): Promise<string[]>;
  /** Whether an agent may run `envhop exec` and the like there. */
  mayUse(target: Target, pins?: readonly Pin[]): GrantState;
  /** Whether it may run `envhop new` there. A run with no agent leaves it out. */
  mayCreate?(host: Target, pins?: readonly Pin[], threadId?: string): CreatingReply;
}

/** Lets `envhop status` and `envhop switch` reach this process, until it exits or `stop` aborts. */
export async function serveControl(controlled: Controlled, stop?: AbortSignal): Promise<void> {
  const server = createServer({ allowHalfOpen: true }, (socket) => void answer(socket, controlled));
  await once(server.listen(controlSocket()).unref(), 'listening');
  const file = runningFile(`${process.pid}.json`);
  await file.write({ socket: controlSocket(), cwd: process.cwd() });
  thisProcess.removeAtExit(file.path);
  stop?.addEventListener('abort', () => {
    rmSync(file.path, { force: true });
    server.close();
  });
}

async function answer(socket: Socket, controlled: Controlled): Promise<void> {
  socket.on('error', dropError('answering on the control socket'));
  const reply = await json(socket.iterator({ destroyOnReturn: false }))
    .then(async (request) => ({ result: await act(request, controlled) }))
    .catch((error: unknown) => ({
      error: messageOf(error),
      code: error instanceof EnvhopError ? error.code : undefined,
    }));
  socket.end(JSON.stringify(reply));
}

async function act(
  raw: unknown,
  controlled: Controlled,
): Promise<RunStatus | SwitchReply | GrantState | CreatingReply> {
  const request = requestSchema.parse(raw);
  if (request.method === 'standing') return controlled.mayUse(parseTarget(request.target), request.pins);
  if (request.method === 'creating')
    return controlled.mayCreate?.(parseTarget(request.target), request.pins, request.thread) ?? { state: 'unasked' };
  if (request.method === 'status') return statusOf(controlled);
  const { thread, target, cwd, bring } = request;
  const notes = await controlled.switchThread(thread, { target: parseTarget(target), cwd, bring });
  return { ...statusOf(controlled), notes };
}

function statusOf({ client, clientName, threads, forwards }: Controlled): RunStatus {
  const run = { pid: process.pid, client, clientName: clientName?.(), cwd: process.cwd() };
  return { ...run, threads: [...threads()], forwards: [...forwards()] };
}
