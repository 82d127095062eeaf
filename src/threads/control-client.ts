import { existsSync, readdirSync, rmSync } from 'node:fs';
import { connect } from 'node:net';
import { json } from 'node:stream/consumers';
import * as z from 'zod';
import { EnvhopError, hasCode, messageOf } from '../base/error.ts';
import type { Pin } from '../hops/pin.ts';
import type { Target } from '../hops/target.ts';
import type { GrantState } from '../policy/consent.ts';
import {
  type ControlRequest,
  type RunStatus,
  runningFile,
  runningFolder,
  runStatusSchema,
} from './control-protocol.ts';

export interface Run extends RunStatus {
  readonly socket: string;
}

/** An envhop that is suspended accepts a connection and never answers. */
const ANSWER_MS = 5000;

/** Asks every envhop of this user's what it is doing. */
export async function findRuns(warn: (message: string) => void): Promise<Run[]> {
  const names = existsSync(runningFolder()) ? readdirSync(runningFolder()) : [];
  const runs = names
    .filter((name) => /^\d+\.json$/.test(name))
    .map((name) =>
      askRun(name).catch((error: unknown) => {
        warn(`The envhop with process id ${Number.parseInt(name, 10)} does not answer: ${messageOf(error)}`);
        return [];
      }),
    );
  return (await Promise.all(runs)).flat();
}

async function askRun(name: string): Promise<Run[]> {
  const file = runningFile(name);
  const socket = file.read()?.socket;
  if (!socket) return [];
  try {
    return [{ ...runStatusSchema.parse(await ask(socket, { method: 'status' }, ANSWER_MS)), socket }];
  } catch (error) {
    if (!hasCode(error, 'ENOENT') && !hasCode(error, 'ECONNREFUSED')) throw error;
    // Its process was killed before it could remove the file.
    rmSync(file.path, { force: true });
    return [];
  }
}

export async function askGrantState(socket: string, { id }: Target, pins?: Pin[]): Promise<GrantState> {
  return z
    .enum(['allowed', 'denied', 'unasked'])
    .parse(await ask(socket, { method: 'standing', target: id, pins }, ANSWER_MS));
}

/** Waits for as long as the switch takes, which may include an install. */
export async function askToSwitch({ socket }: Run, thread: string, { id }: Target, cwd?: string): Promise<RunStatus> {
  return runStatusSchema.parse(await ask(socket, { method: 'switch', thread, target: id, cwd }));
}

async function ask(path: string, request: ControlRequest, timeout = 0): Promise<unknown> {
  const socket = connect({ path, timeout }).end(JSON.stringify(request));
  socket.once('timeout', () => socket.destroy(new Error('it may be suspended.')));
  const reply = z.object({ result: z.unknown().optional(), error: z.string().optional() }).parse(await json(socket));
  if (reply.error !== undefined) throw new EnvhopError(reply.error);
  return reply.result;
}
