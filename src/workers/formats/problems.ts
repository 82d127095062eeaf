import type * as z from 'zod';
import { messageOf } from '../../base/error.ts';
import { plainLine } from '../../base/text.ts';

export interface Checked<Value> {
  /** Only if it has the right shape. */
  readonly value: Value | undefined;
  /** Each as `$.path: message`. */
  readonly problems: string[];
}

export function checkJson<Value>(text: string, schema: z.ZodType<Value>): Checked<Value> {
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch (error) {
    return { value: undefined, problems: [problemAt([], `is not JSON: ${messageOf(error)}`)] };
  }
  const { data, error } = schema.safeParse(json, { error: wording });
  const problems = error?.issues.flatMap((issue) =>
    issue.code === 'unrecognized_keys'
      ? issue.keys.map((key) => problemAt([...issue.path, key], 'is an unknown key'))
      : problemAt(issue.path, issue.message),
  );
  return { value: data, problems: problems ?? [] };
}

function problemAt(path: readonly PropertyKey[], message: string): string {
  const steps = path.map((step) =>
    typeof step === 'string' && /^[\w$]+$/.test(step) ? `.${step}` : `[${JSON.stringify(step)}]`,
  );
  return plainLine(`$${steps.join('')}: ${message}`);
}

function wording(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return 'is required';
  if (issue.code === 'invalid_type') return `must be ${/^[ao]/.test(issue.expected) ? 'an' : 'a'} ${issue.expected}`;
  if (issue.code === 'invalid_value') return `must be one of ${issue.values.join(', ')}`;
  if (issue.code === 'too_small') return issue.origin === 'number' ? 'must not be negative' : 'must not be empty';
  return undefined;
}
