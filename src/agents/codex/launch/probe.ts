// Short-lived servers that answer questions about a Codex and its config. No model or login is used.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as z from 'zod';
import { messageOf } from '../../../base/error.ts';
import { plainLine } from '../../../base/text.ts';
import { dropError, traceDropped } from '../../../base/trace.ts';
import { AppServer, type ServerLaunch } from '../app-server.ts';
import type { Json } from '../protocol.ts';
import { UnreadableError } from '../rpc.ts';
import { type CodexBinary, nativeProgram } from './binary.ts';
import { introduce } from './capabilities.ts';
import { UnusableError } from './choose.ts';
import { toFlags } from './overrides.ts';
import type { Plan } from './plan.ts';

type Work<Result> = (server: AppServer, version: string) => Promise<Result>;

const PROBE_MS = 60_000;

/** `config` is the user's from `plan`, with envhop's additions. Throws UnusableError if another Codex could do better. */
export async function withProbe<Result>(
  binary: CodexBinary,
  plan: Plan,
  config: Json,
  work: Work<Result>,
): Promise<Result> {
  const launch = { program: nativeProgram(binary), args: toFlags(config), cwd: plan.cwd, env: process.env };
  let introduced = false;
  try {
    return await withServer(launch, (server, version) => {
      introduced = true;
      return work(server, version);
    });
  } catch (error) {
    if (error instanceof z.ZodError) {
      const field = plainLine(error.issues[0]?.path.join('.') ?? '');
      throw new UnusableError(`Codex at ${binary.command} sent a reply that envhop cannot read (${field}).`);
    }
    if (error instanceof UnreadableError)
      throw new UnusableError(`Codex at ${binary.command} sent a reply that envhop cannot read.`);
    if (introduced || (await rejectsUserConfig({ ...launch, args: toFlags(plan.config) }))) throw error;
    const cause = messageOf(error).replace(/\.$/, '');
    throw new UnusableError(`Codex at ${binary.command} does not start with envhop's settings: ${cause}.`);
  }
}

async function withServer<Result>(launch: ServerLaunch, work: Work<Result>): Promise<Result> {
  const server = new AppServer(launch);
  try {
    return await withinProbeTime(server, async () => work(server, await introduce(server)));
  } finally {
    await server.stop();
  }
}

/** Stops a server that leaves `work` waiting, which then fails. */
export async function withinProbeTime<Result>(server: AppServer, work: () => Promise<Result>): Promise<Result> {
  const timer = setTimeout(() => server.stop(), PROBE_MS);
  return work().finally(() => clearTimeout(timer));
}

/** Such a Codex fails without envhop too, and starts once the user's config is out of the way. */
async function rejectsUserConfig(launch: ServerLaunch): Promise<boolean> {
  if (await starts(launch)) return false;
  const empty = await mkdtemp(join(tmpdir(), 'envhop-empty-home-'));
  try {
    return await starts({ ...launch, args: [], cwd: empty, env: { ...launch.env, CODEX_HOME: empty } });
  } finally {
    await rm(empty, { recursive: true, force: true }).catch(dropError("removing a probe's home"));
  }
}

async function starts(launch: ServerLaunch): Promise<boolean> {
  try {
    return await withServer(launch, async () => true);
  } catch (error) {
    traceDropped('starting Codex to see whose config it rejects', error);
    return false;
  }
}
