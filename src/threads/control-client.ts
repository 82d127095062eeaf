import { once } from 'node:events';
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { connect } from 'node:net';
import { json } from 'node:stream/consumers';
import * as z from 'zod';
import { EnvhopError, type ErrorCode, hasCode, messageOf } from '../base/error.ts';
import type { Pin } from '../hops/pin.ts';
import type { Target } from '../hops/target.ts';
import type { GrantState } from '../policy/consent.ts';
import {
  type ControlRequest,
  type CreatingReply,
  creatingReplySchema,
  grantStateSchema,
  type RunStatus,
  runningFile,
  runningFolder,
  runStatusSchema,
  type SwitchReply,
  switchReplySchema,
} from './control-protocol.ts';

export interface Run extends RunStatus {
  readonly socket: string;
}

/** An envhop that has not ended, and does not say what it is doing. */
export interface SilentRun {
  readonly problem: string;
  /** Where it was started, if its file says. */
  readonly cwd: string | undefined;
}

/** An envhop that is suspended accepts a connection and never answers. */
const ANSWER_MS = 5000;

/** Asks every envhop of this user's what it is doing. */
export async function askRuns(): Promise<{ runs: Run[]; silent: SilentRun[] }> {
  const names = existsSync(runningFolder()) ? readdirSync(runningFolder()) : [];
  const answers = await Promise.all(names.filter((name) => /^\d+\.json$/.test(name)).map(askRun));
  const found = answers.filter((answer) => answer !== undefined);
  return { runs: found.filter((run) => 'socket' in run), silent: found.filter((run) => 'problem' in run) };
}

/** The same, for a caller that only warns about those that do not answer. */
export async function findRuns(warn: (message: string) => void): Promise<Run[]> {
  const { runs, silent } = await askRuns();
  for (const { problem } of silent) warn(problem);
  return runs;
}

async function askRun(name: string): Promise<Run | SilentRun | undefined> {
  const file = runningFile(name);
  let cwd: string | undefined;
  try {
    const entry = file.read();
    if (!entry) return undefined;
    cwd = entry.cwd;
    return { ...runStatusSchema.parse(await ask(entry.socket, { method: 'status' }, ANSWER_MS)), socket: entry.socket };
  } catch (error) {
    if (!hasCode(error, 'ENOENT', 'ECONNREFUSED')) {
      const pid = Number.parseInt(name, 10);
      return { cwd, problem: `The envhop with process id ${pid} does not answer: ${messageOf(error)}` };
    }
    // Its process was killed before it could remove the file.
    rmSync(file.path, { force: true });
    return undefined;
  }
}

/** An envhop that was killed leaves its socket behind, so only a call can tell. */
export async function hasEnded(socket: string): Promise<boolean> {
  const call = connect(socket);
  try {
    await once(call, 'connect');
    return false;
  } catch (error) {
    return hasCode(error, 'ENOENT', 'ECONNREFUSED');
  } finally {
    call.destroy();
  }
}

export async function askGrantState(socket: string, { id }: Target, pins?: Pin[]): Promise<GrantState> {
  return grantStateSchema.parse(await ask(socket, { method: 'standing', target: id, pins }, ANSWER_MS));
}

export async function askAboutCreating(
  socket: string,
  { id }: Target,
  asked: { pins?: Pin[]; thread?: string },
): Promise<CreatingReply> {
  return creatingReplySchema.parse(await ask(socket, { method: 'creating', target: id, ...asked }, ANSWER_MS));
}

/** Waits for as long as the switch takes, which may include an install. */
export async function askToSwitch(
  { socket }: Run,
  thread: string,
  { id }: Target,
  { cwd, bring }: { cwd?: string; bring?: boolean } = {},
): Promise<SwitchReply> {
  return switchReplySchema.parse(await ask(socket, { method: 'switch', thread, target: id, cwd, bring }));
}

const replySchema = z.object({
  result: z.unknown().optional(),
  error: z.string().optional(),
  code: z.string().default('failed'),
});

async function ask(path: string, request: ControlRequest, timeout = 0): Promise<unknown> {
  const socket = connect({ path, timeout }).end(JSON.stringify(request));
  socket.once('timeout', () => socket.destroy(new EnvhopError('timed-out', 'it may be suspended.')));
  const { result, error, code } = replySchema.parse(await json(socket));
  if (error !== undefined) throw new EnvhopError(code as ErrorCode, error);
  return result;
}
