import picomatch from 'picomatch';
import * as z from 'zod';

export const policySchema = z.object({
  inherit: z.enum(['all', 'core', 'none']),
  ignoreDefaultExcludes: z.boolean(),
  exclude: z.array(z.string()),
  set: z.record(z.string(), z.string()),
  includeOnly: z.array(z.string()),
});

type Policy = z.infer<typeof policySchema>;

const CORE = 'PATH SHELL TMPDIR TEMP TMP HOME LANG LC_ALL LC_CTYPE LOGNAME USER'.split(' ');
const SECRETS = ['*KEY*', '*SECRET*', '*TOKEN*'];

const isName = (name: string): boolean => /^[A-Za-z_]\w*$/.test(name);
const matches = (name: string, patterns: readonly string[]): boolean =>
  picomatch.isMatch(name, patterns.filter(Boolean), { nocase: true });

/** Applies Codex's `shell_environment_policy` to the target's own variables, of which only the names are known here. */
export function variablesFor(
  inherited: readonly string[],
  policy: Policy | null | undefined,
  own: Record<string, string>,
) {
  const isIncluded = (name: string) => !policy?.includeOnly.length || matches(name, policy.includeOnly);
  const isKept = (name: string) =>
    policy &&
    (policy.inherit === 'all' || (policy.inherit === 'core' && CORE.includes(name))) &&
    !matches(name, [...policy.exclude, ...(policy.ignoreDefaultExcludes ? [] : SECRETS)]) &&
    isIncluded(name);
  const set = Object.entries(policy?.set ?? {}).filter(([name]) => isIncluded(name));
  return {
    unset: inherited.filter((name) => isName(name) && !isKept(name)),
    env: Object.fromEntries([...set, ...Object.entries(own)].filter(([name]) => isName(name))),
  };
}
