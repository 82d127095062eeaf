import { type AndOr, type Case, type For, type ParsedScript, parse, type SyntaxNode } from 'unbash';
import { isKnown, type Stream, textOf, UNKNOWN, UnreadableError, type Walk } from './events.ts';
import { fieldsOf, substitutionsIn, valueOfWord } from './expand.ts';
import { redirected } from './redirects.ts';
import { Scope } from './scope.ts';
import { simpleCommand } from './simple-command.ts';

const MAX_LENGTH = 2_000_000;
const MAX_ROUNDS = 16;

/**
 * Follows shell text as a shell would, without running anything, and yields each program that it may start.
 * Throws an `UnreadableError` for bad syntax.
 */
export function commandsIn(text: string, cwd = UNKNOWN, home = UNKNOWN): Walk<Stream> {
  return walkText(text, new Scope(cwd, home));
}

export function* walkText(text: string, scope: Scope): Walk<Stream> {
  if (text.length > MAX_LENGTH) throw new UnreadableError(`it is longer than ${MAX_LENGTH} characters`);
  return yield* walk(parse(text), scope);
}

/** Returns what the node prints. */
export function* walk(node: SyntaxNode, scope: Scope): Walk<Stream> {
  try {
    scope.descend();
    return yield* walkNode(node, scope);
  } finally {
    scope.ascend();
  }
}

function* walkNode(node: SyntaxNode, scope: Scope): Walk<Stream> {
  switch (node.type) {
    case 'Script':
      return yield* sequence(checked(node).commands, scope);
    case 'CompoundList':
      return yield* sequence(node.commands, scope);
    case 'Statement':
      return yield* walkNode(node.command, node.background ? scope.subshell() : scope);
    case 'Command':
      return yield* simpleCommand(node, scope);
    case 'Redirected':
      return yield* redirected(node.redirects, scope, () => walk(node.command, scope));
    case 'Pipeline':
      return yield* pipeline(node.commands, scope);
    case 'AndOr':
      return yield* chain(node, scope);
    case 'BraceGroup':
      return yield* walkNode(node.body, scope);
    case 'Subshell':
    case 'Coproc':
      return yield* walk(node.body, scope.subshell());
    case 'Function':
      scope.functions.set(node.name.value, node.body);
      return '';
    case 'If':
      yield* walk(node.clause, scope);
      return yield* oneOf([node.then, ...node.elif, ...(node.else ? [node.else] : [])], scope);
    case 'Elif':
      return yield* sequence([node.clause, node.then], scope);
    case 'While':
      yield* walk(node.clause, scope);
      return yield* oneOf([node.body], scope);
    case 'For':
      return yield* loop(node, scope);
    case 'Select':
    case 'ArithmeticFor':
      for (const head of node.type === 'Select' ? (node.wordlist ?? []) : [node.initialize, node.test, node.update]) {
        if (head) yield* substitutionsIn(head, scope);
      }
      if (node.type === 'Select') scope.set(node.name.value, UNKNOWN);
      return yield* oneOf([node.body], scope);
    case 'Case':
      return yield* choice(node, scope);
    default:
      yield* substitutionsIn(node, scope);
      return '';
  }
}

function checked(script: ParsedScript): ParsedScript {
  const [error] = script.errors ?? [];
  if (error) throw new UnreadableError(error.message);
  return script;
}

function* sequence(nodes: readonly SyntaxNode[], scope: Scope): Walk<Stream> {
  let output: Stream = '';
  for (const node of nodes) {
    const next = yield* walk(node, scope);
    output = output === '' ? next : textOf(output) + textOf(next);
  }
  return output;
}

function* pipeline(nodes: readonly SyntaxNode[], scope: Scope): Walk<Stream> {
  if (nodes.length < 2) return yield* sequence(nodes, scope);
  let stdin = scope.stdin;
  for (const node of nodes) stdin = yield* walk(node, Object.assign(scope.subshell(), { stdin }));
  return stdin;
}

/** Commands are taken to succeed, so only what follows an `||` is in doubt. */
function* chain({ commands, operators }: AndOr, scope: Scope): Walk<Stream> {
  if (!operators.includes('||')) return yield* sequence(commands, scope);
  for (const [index, node] of commands.entries()) {
    yield* operators[index - 1] === '||' ? oneOf([node], scope) : walk(node, scope);
  }
  return UNKNOWN;
}

/** Parts of which at most one runs. What any of them changes is unknown afterwards. */
function* oneOf(nodes: readonly SyntaxNode[], scope: Scope): Walk<Stream> {
  const before = scope.subshell();
  for (const node of nodes) {
    const conditional = before.conditional();
    yield* walk(node, conditional);
    scope.merge(conditional);
  }
  return UNKNOWN;
}

function* loop({ name, wordlist, body }: For, scope: Scope): Walk<Stream> {
  const values = wordlist ? yield* fieldsOf(wordlist, scope) : (scope.variables.get('@') ?? [UNKNOWN]);
  for (const value of values.length > MAX_ROUNDS ? [UNKNOWN] : values) {
    scope.set(name.value, value);
    yield* isKnown(value) ? walk(body, scope) : oneOf([body], scope);
  }
  return UNKNOWN;
}

/** Leaves out the arms that plainly do not match, such as a script's `release)` when it is given `test`. */
function* choice({ word, items }: Case, scope: Scope): Walk<Stream> {
  const value = yield* valueOfWord(word, scope);
  const decidable = isKnown(value) && items.every(({ terminator }) => terminator === ';;' || !terminator);
  const arms: SyntaxNode[] = [];
  for (const { pattern, body } of items) {
    const patterns: string[] = [];
    for (const each of pattern) patterns.push(yield* valueOfWord(each, scope));
    if (!decidable || patterns.some((each) => each === value || !isKnown(each))) arms.push(body);
    if (decidable && patterns.includes(value)) break;
  }
  return yield* oneOf(arms, scope);
}
