import type { Assignment, Command, SyntaxNode } from 'unbash';
import { builtin } from './builtins.ts';
import { type Stream, UNKNOWN, type Walk } from './events.ts';
import { fieldsOf, substitutionsIn, valueOfWord } from './expand.ts';
import { runProgram } from './programs.ts';
import { redirected } from './redirects.ts';
import type { Scope } from './scope.ts';
import { walk } from './walk.ts';

export function* simpleCommand(node: Command, scope: Scope): Walk<Stream> {
  const argv = node.name ? yield* fieldsOf([node.name], scope) : [];
  for (const arg of node.args) {
    // Only `export`, `local` and their like have assignments as arguments.
    if (arg.type === 'Assignment') yield* assign(arg, scope);
    for (const field of arg.type === 'Assignment' ? [arg.name] : yield* fieldsOf([arg], scope)) argv.push(field);
  }
  const assignments = node.prefix.filter((each) => each.type === 'Assignment');
  // Before a command, assignments hold for that command alone.
  const inner = argv.length > 0 && assignments.length > 0 ? scope.subshell() : scope;
  for (const assignment of assignments) {
    yield* assign(assignment, inner);
    if (inner !== scope) inner.exported.add(assignment.name);
  }
  return yield* redirected(node.redirects, inner, () => invoke(argv, inner));
}

function* assign(node: Assignment, scope: Scope): Walk<void> {
  const { name, value, append, index } = node;
  if (index) {
    yield* substitutionsIn(node, scope);
    scope.set(name, UNKNOWN);
  } else if (value.type === 'ArrayValue') {
    const earlier = append ? (scope.variables.get(name) ?? [UNKNOWN]) : [];
    scope.variables.set(name, [...earlier, ...(yield* fieldsOf(value.elements, scope))]);
  } else {
    scope.set(name, (append ? scope.get(name) : '') + (yield* valueOfWord(value, scope)));
  }
}

function* invoke(argv: readonly string[], scope: Scope): Walk<Stream> {
  const [name, ...args] = argv;
  if (name === undefined) return '';
  const body = scope.functions.get(name);
  if (body) return yield* call(name, body, args, scope);
  return (yield* builtin(name, args, scope)) ?? (yield* runProgram(argv, scope));
}

function* call(name: string, body: SyntaxNode, args: readonly string[], scope: Scope): Walk<Stream> {
  const outer = scope.variables.get('@') ?? [UNKNOWN];
  scope.variables.set('@', args);
  // A function that calls itself is followed once.
  scope.functions.delete(name);
  const output = yield* walk(body, scope);
  scope.functions.set(name, body);
  scope.variables.set('@', outer);
  return output;
}
