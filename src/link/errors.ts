import { EnvhopError } from '../base/error.ts';
import { lastLine } from '../base/text.ts';
import type { Explanation, Hop } from '../hops/hop.ts';
import type { Target } from '../hops/target.ts';

/** A target could not be reached. Nothing ran there. */
export class HopError extends EnvhopError {
  override readonly name = 'HopError';

  constructor(
    target: Target,
    readonly hop: Hop | undefined,
    readonly explanation: Explanation,
  ) {
    const where = hop && hop.id !== target.id ? ` at ${hop.id}` : '';
    super(
      explanation.mayPass ? 'unreachable' : 'hop-refused',
      `Cannot reach ${target.id}${where}: ${explanation.cause}. ${explanation.advice}`,
    );
  }
}

/** A target stopped answering. What was in flight may or may not have happened. */
export class LinkLostError extends EnvhopError {
  override readonly name = 'LinkLostError';

  constructor(target: Target, lastWords = '') {
    const reason = lastLine(lastWords);
    const advice = 'What was running may have taken effect; check before repeating it.';
    super('link-lost', `Lost the link to ${target.id}${reason && ` (${reason})`}. ${advice}`);
  }
}

export function explainFailure(hop: Hop | undefined, output: string): Explanation {
  const program = hop?.client ?? 'sh';
  const known = hop?.explain(output);
  if (known) return known;
  if (isMissing(program, output)) {
    return { cause: `\`${program}\` is not installed where this hop starts`, advice: 'Install it, or put it on PATH.' };
  }
  return {
    cause: lastLine(output).replace(/\.$/, '') || `${program} ended without a word`,
    advice: `Try ${program} by hand to see more.`,
    // Clients have endless words for a network that is down. But a login is tried again only for a known reason.
    mayPass: !hop?.connections || lastLine(output) === '',
  };
}

export const noShellAnswered = (seconds: number): Explanation => ({
  cause: `no shell answered within ${seconds} s`,
  advice: 'Check that it is up, and that no login file waits for input or starts another shell.',
  mayPass: true,
});

/** Reads what a shell, `env` or Node says of a program that is not there. */
export const isMissing = (program: string, output: string): boolean =>
  new RegExp(`\\b${program}(.?: ((command )?not found|No such file)| ENOENT)|not found: ${program}$`, 'm').test(output);
