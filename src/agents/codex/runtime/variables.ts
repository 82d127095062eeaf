import picomatch from 'picomatch';
import * as z from 'zod';

export const policySchema = z.object({
  inherit: z.enum(['all', 'core', 'none']),
  ignoreDefaultExcludes: z.boolean(),
  exclude: z.array(z.string()),
  set: z.record(z.string(), z.string()),
  includeOnly: z.array(z.string()),
});

export type Policy = z.infer<typeof policySchema>;

const CORE = 'PATH SHELL TMPDIR TEMP TMP HOME LANG LC_ALL LC_CTYPE LOGNAME USER'.split(' ');
const SECRETS = ['*KEY*', '*SECRET*', '*TOKEN*'];

const isName = (name: string): boolean => /^[A-Za-z_]\w*$/.test(name);

/** Compiled once, since it is asked about every variable of every command. */
function matcher(patterns: readonly string[]): (name: string) => boolean {
  const given = patterns.filter(Boolean);
  return given.length > 0 ? picomatch(given, { nocase: true }) : () => false;
}

const includedBy = (policy: Policy) => (policy.includeOnly.length > 0 ? matcher(policy.includeOnly) : () => true);

/**
 * Whether Codex's `shell_environment_policy` lets a variable of the target's through. PATH always passes, since under
 * Codex alone the login files would set it again.
 */
export function inheritsUnder(policy: Policy | null | undefined): (name: string) => boolean {
  if (!policy || policy.inherit === 'none') return (name) => name === 'PATH';
  const isExcluded = matcher([...policy.exclude, ...(policy.ignoreDefaultExcludes ? [] : SECRETS)]);
  const isIncluded = includedBy(policy);
  return (name) =>
    name === 'PATH' || ((policy.inherit === 'all' || CORE.includes(name)) && !isExcluded(name) && isIncluded(name));
}

/** The variables that the policy and the request itself set. */
export function givenVariables(policy: Policy | null | undefined, own: Record<string, string>): Record<string, string> {
  const set = policy ? Object.entries(policy.set).filter(([name]) => includedBy(policy)(name)) : [];
  return Object.fromEntries([...set, ...Object.entries(own)].filter(([name]) => isName(name)));
}
