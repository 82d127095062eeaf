import type { Redirection } from 'unbash';
import { type Stream, textOf, UNKNOWN, type Walk } from './events.ts';
import { valueOfParts, valueOfWord } from './expand.ts';
import type { Scope } from './scope.ts';

/** Walks `body` with its input redirected, and remembers what it writes to a file: a later command may run that. */
export function* redirected(redirects: readonly Redirection[], scope: Scope, body: () => Walk<Stream>): Walk<Stream> {
  const outer = scope.stdin;
  let destination: { path: string; appends: boolean } | undefined;
  for (const redirect of redirects) {
    const value = yield* operandOf(redirect, scope);
    const descriptor = redirect.descriptor?.type === 'FileDescriptor' ? redirect.descriptor.value : undefined;
    if (redirect.operator.startsWith('<') && !descriptor) {
      scope.stdin = redirect.type === 'Redirect' ? { file: scope.resolve(value) } : value;
    } else if (/^&?>[>|]?$/.test(redirect.operator) && (descriptor ?? 1) === 1) {
      destination = { path: scope.resolve(value), appends: redirect.operator.endsWith('>>') };
    }
  }
  const output = yield* body();
  scope.stdin = outer;
  if (!destination) return output;
  const earlier = destination.appends ? scope.written.get(destination.path) : undefined;
  scope.written.set(destination.path, earlier ? textOf(earlier) + textOf(output) : output);
  return '';
}

function* operandOf(redirect: Redirection, scope: Scope): Walk<string> {
  if (redirect.type !== 'HereDoc') return redirect.target ? yield* valueOfWord(redirect.target, scope) : UNKNOWN;
  const { parts, text } = redirect.body;
  return parts ? yield* valueOfParts(parts, scope) : text;
}
