import { EnvhopError } from '../base/error.ts';
import { HOP_KINDS } from './kinds.ts';
import { explainingSyntax, LOCAL, parseHop, splitHops, type Target } from './target.ts';

/** A target id in which `*` stands for any run of characters but `@`, `:` and `>`. */
export type Pattern = string & { readonly brand: 'Pattern' };

export function parsePattern(text: string): Pattern {
  return explainingSyntax(text, 'target pattern', () => {
    const hops = splitHops(text).map((hop) => (hop.includes('*') ? parseWildHop(hop) : parseHop(hop).id));
    return (hops.join('>') || LOCAL.id) as Pattern;
  });
}

export const patternOf = (target: Target): Pattern => target.id as Pattern;

export function matches(pattern: Pattern, id: string): boolean {
  const wanted = pattern.split(/([@:>])/);
  const given = id.split(/([@:>])/);
  return wanted.length === given.length && wanted.every((field, index) => matchesField(field, given[index] ?? ''));
}

function parseWildHop(text: string): string {
  const [, kind = '', name = ''] = /^([^:]+):([\p{L}\p{M}\p{N}_.@:*%/~=\\[\]-]+)$/u.exec(text) ?? [];
  if (!HOP_KINDS.some((known) => matchesField(kind.toLowerCase(), known.kind))) {
    throw new EnvhopError(
      'invalid-input',
      'each hop needs a kind and a name, and "*" never crosses "@", ":" or ">"; try ssh:*',
    );
  }
  return `${kind.toLowerCase()}:${name}`;
}

// Greedy search, not a regular expression: many stars would make that backtrack for ever.
function matchesField(field: string, text: string): boolean {
  const [first = '', ...rest] = field.split('*');
  const last = rest.pop();
  if (last === undefined) return field === text;
  if (!text.startsWith(first)) return false;
  let position = first.length;
  for (const piece of rest) {
    const found = text.indexOf(piece, position);
    if (found < 0) return false;
    position = found + piece.length;
  }
  return text.length - position >= last.length && text.endsWith(last);
}
