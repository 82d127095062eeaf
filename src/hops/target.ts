import { EnvhopError } from '../base/error.ts';
import { plainLine } from '../base/text.ts';
import type { Hop } from './hop.ts';
import { HOP_KINDS } from './kinds.ts';

export interface Target {
  /** `local`, or the hops' ids joined by `>`. */
  readonly id: string;
  /** Outermost first. */
  readonly hops: readonly Hop[];
}

export const LOCAL: Target = { id: 'local', hops: [] };

const MAX_HOPS = 8;
const MAX_LENGTH = 2048;

export const isLocal = (target: Target): boolean => target.hops.length === 0;

export function parseTarget(text: string): Target {
  return explainingSyntax(text, 'target', () => targetOf(splitHops(text).map(parseHop)));
}

export function targetOf(hops: readonly Hop[]): Target {
  if (hops.length > MAX_HOPS) throw new EnvhopError('invalid-input', `a target has at most ${MAX_HOPS} hops`);
  return hops.length === 0 ? LOCAL : { id: hops.map((hop) => hop.id).join('>'), hops };
}

/** The target from which the last hop is taken. */
export const parentOf = (target: Target): Target => targetOf(target.hops.slice(0, -1));

/** Splits an id or a pattern into the text of each hop; `local` has none. */
export function splitHops(text: string): string[] {
  if (text.length > MAX_LENGTH) throw new EnvhopError('invalid-input', `it is longer than ${MAX_LENGTH} characters`);
  if (text.includes(','))
    throw new EnvhopError('invalid-input', 'a comma reads like a list; join hops with ">" or "+"');
  const parts = text.split(/[>+]/).map((part) => part.trim());
  if (parts.length > MAX_HOPS) throw new EnvhopError('invalid-input', `a target has at most ${MAX_HOPS} hops`);
  return parts.length === 1 && parts[0]?.toLowerCase() === LOCAL.id ? [] : parts;
}

export function parseHop(text: string): Hop {
  const [, kindName, name = ''] = /^([^:]*):(.*)$/s.exec(text) ?? [];
  const kind = HOP_KINDS.find((candidate) => candidate.kind === kindName?.toLowerCase());
  if (!kind) {
    const kinds = HOP_KINDS.map((known) => known.kind).join(', ');
    throw new EnvhopError('invalid-input', `each hop is KIND:NAME, where the kinds are ${kinds}; "local" stands alone`);
  }
  if (name.startsWith('-'))
    throw new EnvhopError('invalid-input', 'a name that starts with "-" would be read as an option');
  return kind.parse(name);
}

/** Completes the reason that a parser throws with the input and an example. */
export function explainingSyntax<Result>(text: string, noun: string, parse: () => Result): Result {
  try {
    return parse();
  } catch (error) {
    if (!(error instanceof EnvhopError)) throw error;
    const example = 'Write it like ssh:dev@box:2222>docker:app.';
    throw new EnvhopError('invalid-input', `"${plainLine(text, 120)}" is not a ${noun}: ${error.message}. ${example}`);
  }
}

/** A target may print anything, and only a valid name is offered. */
export function childOf(parent: Target, hop: string): Target | undefined {
  try {
    return targetOf([...parent.hops, parseHop(hop)]);
  } catch {
    // Not a fault: a list may hold names that envhop cannot spell.
    return undefined;
  }
}
