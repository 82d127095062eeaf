import { fileURLToPath } from 'node:url';
import * as z from 'zod';
import { quote } from '../../../base/quote.ts';
import { AGENT_VARIABLE } from '../../../policy/agent.ts';
import type { Json } from '../protocol.ts';
import type { EnvironmentInfo } from '../runtime/runtime.ts';

export const startSchema = z.looseObject({
  argv: z.array(z.string()),
  metadata: z.looseObject({ threadId: z.string(), toolCallId: z.string() }),
  envPolicy: z.looseObject({ exclude: z.array(z.string()) }).nullish(),
});

/** A `process/start` as the target gets it. */
export function forTarget(
  start: z.infer<typeof startSchema>,
  { prependPathDirs }: EnvironmentInfo,
  variables: Readonly<Record<string, string>>,
): Json {
  const { argv, envPolicy } = start;
  // The user's `shell_environment_policy.set` was written for this machine, and may hold its credentials.
  const set = { ...variables, [AGENT_VARIABLE]: '' };
  // The runtime's own home is no business of a command's.
  const own = envPolicy && { ...envPolicy, set, exclude: [...envPolicy.exclude, 'CODEX_HOME'] };
  return { ...start, envPolicy: own, argv: withRuntimePath(argv, prependPathDirs) };
}

/** Debian's login files reset PATH, which would hide the `rg` that the model is told to use. */
function withRuntimePath(argv: readonly string[], folderUrls: readonly string[]): readonly string[] {
  const [shell = '', option, script] = argv;
  if (option !== '-lc' || argv.length !== 3 || !/(^|\/)(ba|da|z)?sh$/.test(shell) || folderUrls.length === 0)
    return argv;
  const folders = folderUrls.map((url) => fileURLToPath(url)).join(':');
  return [shell, option, `PATH="$PATH":${quote(folders)}; ${script}`];
}
