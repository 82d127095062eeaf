import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { version as envhopVersion } from '../../../../package.json';
import { messageOf } from '../../../base/error.ts';
import type { AppServer } from '../app-server.ts';
import { PINNED_VERSION } from '../install/pinned.ts';
import { APP_SERVER } from '../methods.ts';

/** Introduces envhop to a server that no client will use, and returns Codex's version. */
export async function introduce(server: AppServer): Promise<string> {
  const reply = await server.rpc.request(APP_SERVER.initialize, {
    clientInfo: { name: 'envhop', version: envhopVersion },
    capabilities: { experimentalApi: true },
  });
  server.rpc.notify(APP_SERVER.initialized);
  return versionIn(reply);
}

/** Takes the reply to `initialize`. */
export function versionIn(reply: unknown): string {
  const { userAgent } = z.object({ userAgent: z.string() }).parse(reply);
  return /\/(\d[\w.+-]*)/.exec(userAgent)?.[1] ?? 'unknown';
}

/** Names what this Codex lacks. It ignores fields that it does not know, so each probe sends a wrong type. */
export async function missingCapabilities(
  server: AppServer,
  program: string,
  version: string,
  batch: boolean,
): Promise<string[]> {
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
    batch && version !== PINNED_VERSION ? remoteExec(program) : [],
  ]);
  return missing.flat();
}

async function remoteExec(program: string): Promise<string[]> {
  const { helpMentions } = await import('./ask-codex.ts');
  return (await helpMentions(program, ['exec'], '--remote')) ? [] : ['exec --remote'];
}
