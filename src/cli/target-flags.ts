import { plainLine } from '../config/text.ts';
import { UsageError } from './usage.ts';

/** Reads the values of `--target-env`. */
export function parseVariables(assignments: readonly string[]): Record<string, string> {
  return Object.fromEntries(
    assignments.map((assignment) => {
      const [, name, value] = /^([A-Za-z_]\w*)=(.*)$/s.exec(assignment) ?? [];
      if (name && value !== undefined) return [name, value];
      throw new UsageError(`--target-env takes NAME=VALUE, not "${plainLine(assignment, 40)}".`);
    }),
  );
}
