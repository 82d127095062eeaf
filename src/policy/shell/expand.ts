import { forEachChild, type ParameterExpansionPart, type SyntaxNode, type Word, type WordPart } from 'unbash';
import { isKnown, textOf, UNKNOWN, UnreadableError, type Walk } from './events.ts';
import type { Scope } from './scope.ts';
import { walk } from './walk.ts';

/** Marks where a word falls apart into fields, while its parts are being joined. */
const BREAK = '\uE001';
/** Marks quotes, which keep an empty field alive. */
const QUOTED = '\uE002';
const MAX_WORD_LENGTH = 4_000_000;

/** The arguments that words become. Commands in their substitutions are walked on the way. */
export function* fieldsOf(words: readonly Word[], scope: Scope): Walk<string[]> {
  const fields: string[][] = [];
  for (const word of words) fields.push((yield* expandWord(word, scope, true)).split(BREAK));
  return fields.flatMap((each) => each.filter(Boolean).map((field) => field.replaceAll(QUOTED, '')));
}

/** The one value of a word that is not split, such as an assignment's. */
export function* valueOfWord(word: Word | undefined, scope: Scope): Walk<string> {
  return word ? joined(yield* expandWord(word, scope, false)) : '';
}

export function* valueOfParts(parts: readonly WordPart[], scope: Scope): Walk<string> {
  return joined(yield* expandParts(parts, scope, false));
}

/** Walks the commands in any substitutions below a node. */
export function* substitutionsIn(node: SyntaxNode, scope: Scope): Walk<void> {
  const children: SyntaxNode[] = [];
  forEachChild(node, (child) => children.push(child));
  for (const child of children) {
    if (child.type === 'Script') yield* walk(child, scope.subshell());
    else yield* substitutionsIn(child, scope);
  }
}

const joined = (text: string): string => text.replaceAll(BREAK, ' ').replaceAll(QUOTED, '');

function* expandWord(word: Word, scope: Scope, splits: boolean): Walk<string> {
  const text = word.parts ? yield* expandParts(word.parts, scope, splits) : word.value;
  return /^~(\/|$)/.test(word.text) ? scope.get('HOME') + text.slice(1) : text;
}

function* expandParts(parts: readonly WordPart[], scope: Scope, splits: boolean): Walk<string> {
  let text = '';
  for (const part of parts) {
    text += yield* expandPart(part, scope, splits);
    if (text.length > MAX_WORD_LENGTH) throw new UnreadableError('a word in it grows too long');
  }
  return text;
}

function* expandPart(part: WordPart, scope: Scope, splits: boolean): Walk<string> {
  const split = (text: string) => (splits ? text.replace(/[ \t\n]+/g, BREAK) : text);
  switch (part.type) {
    case 'Literal':
      return part.value;
    case 'SingleQuoted':
    case 'AnsiCQuoted':
      return QUOTED + part.value;
    case 'DoubleQuoted':
    case 'LocaleString':
      return (
        (/^"\$(@|\{@\}|\{\w+\[@\]\})"$/.test(part.text) ? '' : QUOTED) + (yield* expandParts(part.parts, scope, false))
      );
    case 'SimpleExpansion':
      return split(parameter(part.text.slice(1), scope));
    case 'ParameterExpansion':
      return split(yield* expandParameter(part, scope));
    case 'CommandExpansion':
      return part.script ? split(yield* capture(part.script, scope)) : UNKNOWN;
    default:
      yield* substitutionsIn(part, scope);
      return UNKNOWN;
  }
}

function* capture(script: SyntaxNode, scope: Scope): Walk<string> {
  const output = yield* walk(script, Object.assign(scope.subshell(), { captured: true }));
  return textOf(output).replace(/(?<!\n)\n+$/, '');
}

function* expandParameter(part: ParameterExpansionPart, scope: Scope): Walk<string> {
  const { parameter: name, prefix, index, operation } = part;
  if (!prefix && !operation && !index) return parameter(name, scope);
  if (!prefix && !operation && index?.text === '@') return all(name, scope);
  if (!prefix && !index && operation?.type === 'Default' && /[-?]$/.test(operation.operator)) {
    const [value, fallback] = [parameter(name, scope), yield* valueOfWord(operation.operand, scope)];
    if (value !== '') return isKnown(value) ? value : UNKNOWN;
    return operation.operator === ':-' ? fallback : UNKNOWN;
  }
  yield* substitutionsIn(part, scope);
  return UNKNOWN;
}

function parameter(name: string, scope: Scope): string {
  if (name === '@') return all(name, scope);
  if (name === '*') return joined(all('@', scope));
  if (!/^[1-9]\d*$/.test(name)) return scope.get(name);
  const args = scope.variables.get('@') ?? [UNKNOWN];
  // An unknown argument may stand for any number of them.
  return args.slice(0, Number(name)).includes(UNKNOWN) ? UNKNOWN : (args[Number(name) - 1] ?? '');
}

const all = (name: string, scope: Scope): string =>
  (scope.variables.get(name) ?? [UNKNOWN]).map((value) => value || QUOTED).join(BREAK);
