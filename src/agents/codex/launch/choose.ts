import { EnvhopError, hasCode, messageOf, reworded } from '../../../base/error.ts';
import { PINNED_VERSION } from '../install/pinned.ts';
import { type CodexBinary, codexCandidates } from './binary.ts';

/** This Codex cannot do what envhop needs, and another may. */
export class UnusableError extends EnvhopError {
  constructor(message: string) {
    super('unsupported', message);
  }
}

export type Candidates = Iterable<CodexBinary> | AsyncIterable<CodexBinary>;

/** Returns the result for the first Codex that `check` does not find unusable, and says why it passed over others. */
export async function withUsableCodex<Result>(
  check: (binary: CodexBinary) => Promise<Result>,
  candidates: Candidates = codexCandidates(),
): Promise<Result> {
  const problems: string[] = [];
  try {
    for await (const binary of candidates) {
      try {
        const result = await check(binary);
        if (problems.length > 0)
          console.error(`envhop: ${problems.join(' ')} Using envhop's own Codex ${PINNED_VERSION}.`);
        return result;
      } catch (error) {
        if (!(error instanceof UnusableError)) throw error;
        problems.push(error.message);
      }
    }
  } catch (error) {
    if (problems.length === 0 || !hasCode(error, 'download-failed', 'no-space', 'unsupported')) throw error;
    throw reworded(error, `${problems.join(' ')} ${messageOf(error)}`);
  }
  if (problems.length > 0) throw new UnusableError(problems.join(' '));
  throw new EnvhopError('missing-program', 'Codex is not installed.');
}

export const untestedWarning = (version: string): string | undefined =>
  version === PINNED_VERSION
    ? undefined
    : `Codex ${version} is untested with this envhop, which was tested with ${PINNED_VERSION}. ` +
      'If something goes wrong, take `codex` off PATH, and envhop uses the tested one.';
