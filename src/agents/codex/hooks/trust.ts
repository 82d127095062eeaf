import type { HookInfo, Json } from '../protocol.ts';

/** Codex skips an untrusted hook in silence. And turning hooks on for envhop's must not turn on the user's. */
export function trustState(
  hooks: readonly HookInfo[],
  isOurs: (hook: HookInfo) => boolean,
  userHasHooksOn: boolean,
): Json {
  const entries = hooks.flatMap((hook): [string, Json][] => {
    if (isOurs(hook)) return [[hook.key, { trusted_hash: hook.currentHash, enabled: true }]];
    return userHasHooksOn ? [] : [[hook.key, { enabled: false }]];
  });
  return Object.fromEntries(entries);
}
