import { resolvePattern } from '../hops/names.ts';
import type { Pattern } from '../hops/pattern.ts';
import { refuseAgent } from '../policy/agent.ts';
import { refuseUnquotedTarget } from './redirect.ts';
import { UsageError } from './usage.ts';

/** Reads the patterns of a command that changes grants, which only the person may do. */
export function patternsFor(command: string, words: readonly string[]): Pattern[] {
  refuseAgent(`\`envhop ${command}\``);
  if (words.length === 0) throw new UsageError(`Name a target or a pattern: envhop ${command} ssh:box`);
  refuseUnquotedTarget();
  return words.map(resolvePattern);
}
