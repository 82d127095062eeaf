import * as z from 'zod';
import type { CommandEnvironment } from '../../../machine/jobs.ts';
import { AGENT_VARIABLE } from '../../../policy/agent.ts';
import type { Json } from '../protocol.ts';

export const startSchema = z.looseObject({
  argv: z.array(z.string()),
  env: z.record(z.string(), z.string()),
  metadata: z.looseObject({ threadId: z.string(), toolCallId: z.string() }),
  envPolicy: z.looseObject({ exclude: z.array(z.string()) }).nullish(),
});

/** A `process/start` as the target gets it. */
export function forTarget(start: z.infer<typeof startSchema>, { env, ...envhop }: CommandEnvironment): Json {
  const { envPolicy } = start;
  // The user's `shell_environment_policy.set` was written for this machine, and may hold its credentials.
  const set = { [AGENT_VARIABLE]: '' };
  // The runtime's own home is no business of a command's.
  const own = envPolicy && { ...envPolicy, set, exclude: [...envPolicy.exclude, 'CODEX_HOME'] };
  return { ...start, env: { ...start.env, ...env }, envPolicy: own, envhop };
}
