import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { promisify } from 'node:util';
import * as z from 'zod';
import { version as envhopVersion } from '../../../../package.json';
import { messageOf } from '../../../base/error.ts';
import type { AppServer } from '../app-server.ts';
import { APP_SERVER } from '../methods.ts';

const PROBE_MS = 30_000;

/** Introduces envhop to a server that no client will use, and returns Codex's version. */
export async function introduce(server: AppServer): Promise<string> {
  const reply = await server.rpc.request(APP_SERVER.initialize, {
    clientInfo: { name: 'envhop', version: envhopVersion },
    capabilities: { experimentalApi: true },
  });
  server.rpc.notify(APP_SERVER.initialized);
  const { userAgent } = z.object({ userAgent: z.string() }).parse(reply);
  return /\/(\d[\w.+-]*)/.exec(userAgent)?.[1] ?? 'unknown';
}

/** Names what this Codex lacks. It ignores fields that it does not know, so each probe sends a wrong type. */
export async function missingCapabilities(server: AppServer, program: string, batch: boolean): Promise<string[]> {
  const selection = { threadId: randomUUID(), environments: 1 };
  const rejects = (method: string, params: object, sign: string) =>
    server.rpc.request(method, params).then(
      () => [method],
      (error) => (messageOf(error).includes(sign) ? [] : [method]),
    );
  const missing = await Promise.all([
    rejects(APP_SERVER.environmentAdd, {}, 'missing field'),
    rejects(APP_SERVER.turnSettingsUpdate, { ...selection, turnId: 'probe' }, 'expected a sequence'),
    rejects(APP_SERVER.threadSettingsUpdate, selection, 'expected a sequence'),
    rejects(APP_SERVER.threadEnvironmentAttach, {}, 'missing field'),
    batch ? remoteExec(program) : [],
  ]);
  return missing.flat();
}

async function remoteExec(program: string): Promise<string[]> {
  return (await helpMentions(program, ['exec'], '--remote')) ? [] : ['exec --remote'];
}

export async function helpMentions(codex: string, command: string[], flag: string): Promise<boolean> {
  const help = await promisify(execFile)(codex, [...command, '--help'], { timeout: PROBE_MS }).catch(() => undefined);
  return help?.stdout.includes(flag) ?? false;
}
