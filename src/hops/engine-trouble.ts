import type { ErrorCode } from '../base/error.ts';
import { lastLine } from '../base/text.ts';
import { EngineError } from './creation.ts';
import { firstMatch, type Known } from './hop.ts';

/** What an engine's client prints when it says no, and what that means. */
export type Trouble = readonly [pattern: RegExp, code: ErrorCode, cause: string, advice: string];

export function troubleIn(output: string, troubles: readonly Trouble[]): EngineError | undefined {
  const [, code, cause = '', advice = ''] = troubles.find(([pattern]) => pattern.test(output)) ?? [];
  return code && new EngineError(code, { cause, advice });
}

/** `unusable` is what it prints when the engine cannot be used at all, so that nothing was created. */
export function engineFailure(output: string, troubles: readonly Trouble[], unusable: Known = []): EngineError {
  const whyUnusable = firstMatch(output, unusable);
  if (whyUnusable) return new EngineError('unreachable', whyUnusable);
  const cause = lastLine(output).replace(/\.$/, '') || 'it failed without a word';
  return troubleIn(output, troubles) ?? new EngineError('failed', { cause, advice: '' });
}
