import * as z from 'zod';
import { isObject } from '../../base/json.ts';
import { EPIC_ID, PROFILE, SHA } from './names.ts';
import { type Checked, checkJson } from './problems.ts';

const id = z.string().regex(EPIC_ID, 'must be an id such as app-12 or app-12.1');
const text = z.string().min(1);
export const shaSchema = z.string().regex(SHA, 'must be a whole sha: 40 lowercase hex digits');

const child = z.strictObject({
  id,
  outcome: z.enum(['done', 'deferred', 'reparented', 'open']),
  commits: z.array(shaSchema).optional(),
  to: id.optional(),
  note: z.string().optional(),
});

const lane = z.strictObject({
  verdict: z.enum(['passed', 'failed', 'partial']),
  seconds: z.number().min(0),
  head: shaSchema,
  gates: z.array(z.strictObject({ id: text, outcome: z.enum(['passed', 'failed', 'skipped', 'unavailable']) })),
});

const shape = z.strictObject({
  $schema: z.string().optional(),
  epic: id,
  profile: z.string().regex(PROFILE, 'must be lowercase letters, digits and "-", starting with a letter'),
  session: text,
  branch: z.string().regex(/^\S+$/, 'must be a name without whitespace'),
  status: z.enum(['working', 'blocked', 'ready']),
  base: shaSchema.optional(),
  children: z.array(child).optional(),
  discovered: z.array(z.strictObject({ text, paths: z.array(z.string()).optional() })).optional(),
  questions: z.array(z.strictObject({ text, blocking: z.boolean().optional() })).optional(),
  shared_change_requests: z.array(z.strictObject({ text, paths: z.array(text).min(1) })).optional(),
  runs: z.array(z.string().regex(/^run-[A-Za-z0-9._-]+$/, 'must be an id such as run-app-12-1')).optional(),
  lane: lane.optional(),
});

export type Handoff = z.infer<typeof shape>;

export interface Expected {
  /** Without its folder. */
  readonly fileName: string;
  readonly branchPrefix: string;
  /** A branch that a cloud service named, which needs no prefix. */
  readonly givenBranch?: string | undefined;
}

export function checkHandoff(content: string, expected: Expected): Checked<Handoff> {
  const rules = z.unknown().superRefine((data, context) => {
    for (const [path, message] of brokenRules(data, expected)) context.addIssue({ code: 'custom', path, message });
  });
  // Checked apart, so that a wrong type in one field does not hide a broken rule in another.
  const { value, problems } = checkJson(content, shape);
  return { value, problems: [...new Set([...problems, ...checkJson(content, rules).problems])] };
}

function* brokenRules(data: unknown, expected: Expected): Generator<[path: PropertyKey[], message: string]> {
  if (!isObject(data)) return;
  const { epic, branch, status, lane, children } = data;
  const { fileName, branchPrefix, givenBranch } = expected;
  if (typeof epic === 'string' && fileName !== `${epic}.json`)
    yield [['epic'], `must match the file name, ${fileName}`];
  if (
    typeof branch === 'string' &&
    branch !== givenBranch &&
    (!branch.startsWith(branchPrefix) || branch === branchPrefix)
  ) {
    yield [['branch'], `must start with ${branchPrefix}, and go on after it`];
  }
  const isReady = status === 'ready';
  if (isReady && lane === undefined) yield [['lane'], 'is required when the status is ready'];
  if (isReady && isObject(lane) && lane.verdict !== 'passed') {
    yield [['lane', 'verdict'], 'must be passed when the status is ready'];
  }
  for (const [index, entry] of (Array.isArray(children) ? children : []).entries()) {
    const { outcome, note = '', to } = isObject(entry) ? entry : ({} as Record<string, unknown>);
    const at = (key: string) => ['children', index, key];
    if (outcome === 'deferred' && String(note).trim() === '') yield [at('note'), 'must say why the child is deferred'];
    if (outcome === 'reparented' && to === undefined) yield [at('to'), 'is required for a reparented child'];
    if (outcome === 'open' && isReady) yield [at('outcome'), 'must not be open when the status is ready'];
  }
}
