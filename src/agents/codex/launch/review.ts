// `codex review` cannot be a client of a server. So envhop runs `codex exec`, and starts a review in place of its turn.

import { EnvhopError } from '../../../base/error.ts';
import { isObject } from '../../../base/json.ts';
import { quote } from '../../../base/quote.ts';
import type { Json } from '../protocol.ts';
import { type CodexArguments, hasFlag, lastValue, OWN_FLAGS } from './arguments.ts';

const REVIEW_FLAGS = ['--uncommitted', '--base', '--commit', '--title'];

/** With none of envhop's flags, a review goes straight to Codex. */
export const isReviewInTarget = ({ command, flags }: CodexArguments): boolean =>
  ['review', 'exec review'].includes(command.join(' ')) && flags.some(({ name }) => OWN_FLAGS.includes(name));

/** Returns the arguments for `exec`, and what to review. Instructions stay a prompt, which Codex may read from stdin. */
export function asExec(args: CodexArguments): CodexArguments {
  const [branch, sha, title = null] = ['--base', '--commit', '--title'].map((flag) => lastValue(args, flag));
  const given = [
    hasFlag(args, '--uncommitted') && { type: 'uncommittedChanges' },
    branch !== undefined && { type: 'baseBranch', branch },
    sha !== undefined && { type: 'commit', sha, title },
    ...args.positionals.map(() => ({ type: 'custom' })),
  ].filter((one) => one !== false);
  const [review, second] = given;
  if (!review || second)
    throw new EnvhopError(
      'invalid-input',
      'review takes one of --uncommitted, --base BRANCH, --commit SHA, or instructions.',
    );
  if (title !== null && sha === undefined) throw new EnvhopError('invalid-input', '--title needs --commit.');
  const flags = args.flags.filter(({ name }) => !REVIEW_FLAGS.includes(name));
  return { command: ['exec'], flags, positionals: [args.positionals[0] ?? 'Review'], review };
}

/** The `review/start` that stands for this `turn/start`. */
export function reviewStart({ threadId, input }: Json, review: Json): Json {
  const instructions = [input]
    .flat()
    .flatMap((one) => (isObject(one) && one.text) || [])
    .join('\n');
  return { threadId, target: review.type === 'custom' ? { ...review, instructions } : review };
}

/** Codex would look for the merge base in the local repository, whose commits the target's may lack. */
export function withBaseInTarget(params: Json): Json {
  const { target } = params;
  if (!isObject(target) || target.type !== 'baseBranch') return params;
  const mergeBase = quote('git', 'merge-base', 'HEAD', String(target.branch));
  const instructions = `Review the changes against the branch ${target.branch}: run \`git diff\` on the commit that \`${mergeBase}\` prints.`;
  return { ...params, target: { type: 'custom', instructions } };
}
