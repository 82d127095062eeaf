import { resolvePattern } from '../hops/names.ts';
import type { Pattern } from '../hops/pattern.ts';
import { refuseAgent } from '../policy/agent.ts';
import { refuseUnquotedTarget } from './redirect.ts';

/** Reads the patterns of a command that changes grants, which only the person may do. */
export function patternsFor(command: string, words: readonly string[]): Pattern[] {
  refuseAgent(`\`envhop ${command}\``);
  refuseUnquotedTarget();
  return words.map(resolvePattern);
}
