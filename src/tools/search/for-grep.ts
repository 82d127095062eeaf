// grep knows neither Unicode classes nor, everywhere, word boundaries. So it gets a regex that matches every line that
// the pattern does, and a few more. Its lines are then checked here.
import type { ByteRegex } from '../../machine/search.ts';
import { anyOf, asBytes, bracket, literal } from './byte-regex.ts';
import { type CharacterSet, DIGIT, regexOf, WORD } from './characters.ts';
import { type Assertion, needsRipgrep, type RegexNode } from './parse-regex.ts';

/** Larger counts make grep slow, or are refused. */
const MAX_COUNT = { character: 200, other: 4 };
const MAX_OPTIONAL = 16;
const MAX_LENGTH = 20_000;

const NOT_WORD = '[^0-9A-Za-z_]';
const BYTE_ORDER_MARK = asBytes('\ufeff');

/** Whether nothing of the pattern comes before a node, and after it. Only there do all greps agree on `^` and `$`. */
interface Edges {
  readonly first: boolean;
  readonly last: boolean;
}

export function forGrep(node: RegexNode): ByteRegex {
  const regex = translate(node, { first: true, last: true }) || '^';
  if (regex.length > MAX_LENGTH) throw needsRipgrep('a pattern this long');
  return regex;
}

/** An empty result matches everywhere. */
function translate(node: RegexNode, edges: Edges): ByteRegex {
  switch (node.kind) {
    case 'character':
      return character(node.set);
    case 'assertion':
      if (node.assertion === 'start' && edges.first) return `^(${BYTE_ORDER_MARK})?`;
      return node.assertion === 'end' && edges.last ? '$' : '';
    case 'sequence':
      return node.parts.map((_, index) => partOf(node.parts, index, edges)).join('');
    case 'choice': {
      const choices = node.parts.map((part) => translate(part, edges));
      const filled = choices.filter(Boolean);
      return filled.length < choices.length && filled.length > 0 ? `(${filled.join('|')})?` : anyOf(filled);
    }
    case 'repeat':
      return repeat(node);
  }
}

function partOf(parts: readonly RegexNode[], index: number, outer: Edges): ByteRegex {
  const edges = { first: outer.first && index === 0, last: outer.last && index === parts.length - 1 };
  const part = parts[index];
  const is = (...kinds: Assertion[]) => part?.kind === 'assertion' && kinds.includes(part.assertion);
  if (edges.first && is('boundary', 'word-start') && hasWordAt(parts[index + 1], 0)) return `(^|${NOT_WORD})`;
  if (edges.last && is('boundary', 'word-end') && hasWordAt(parts[index - 1], -1)) return `(${NOT_WORD}|$)`;
  return part ? translate(part, edges) : '';
}

/** Whether the first or last character of every match is sure to be part of a word. */
function hasWordAt(node: RegexNode | undefined, end: 0 | -1): boolean {
  if (node?.kind === 'sequence') return hasWordAt(node.parts.at(end), end);
  if (node?.kind === 'choice') return node.parts.every((part) => hasWordAt(part, end));
  if (node?.kind === 'repeat') return node.min > 0 && hasWordAt(node.part, end);
  if (node?.kind !== 'character') return false;
  const { set } = node;
  const word = regexOf(WORD);
  return set === WORD || set === DIGIT || (set.nonAscii?.concat(asciiOf(set)).every((one) => word.test(one)) ?? false);
}

function asciiOf(set: CharacterSet): string[] {
  const regex = regexOf(set);
  return Array.from({ length: 0x80 }, (_, code) => String.fromCharCode(code)).filter((one) => regex.test(one));
}

/** The set's ASCII members, and every byte from `from` on. */
function bytesOf(set: CharacterSet, from = 0x100): ByteRegex | undefined {
  const ascii = asciiOf(set);
  return bracket((byte) => byte >= from || ascii.includes(String.fromCharCode(byte)));
}

function character(set: CharacterSet): ByteRegex {
  // In UTF-8, a first byte is ASCII or from C2 on, and those that follow it are from 80 to BF.
  if (!set.nonAscii) return `${bytesOf(set, 0xc2)}[\x80-\xbf]*`;
  const choices = [bytesOf(set) ?? [], ...set.nonAscii.map((one) => literal(asBytes(one)))].flat();
  // No line that is searched holds a member, so any rare byte will do.
  return anyOf(choices) || '\xff';
}

function repeat({ part, min, max }: Extract<RegexNode, { kind: 'repeat' }>): ByteRegex {
  const inner = translate(part, { first: false, last: false });
  if (inner === '' || max === 0) return '';
  const least = Math.min(min, MAX_COUNT[part.kind === 'character' ? 'character' : 'other']);
  if (least === min && max - min <= (part.kind === 'character' ? MAX_OPTIONAL : 1)) return `(${inner}){${min},${max}}`;
  if (least > 1) return `(${inner}){${least},}`;
  const isBroad = part.kind === 'character' && !part.set.nonAscii;
  return `${isBroad ? bytesOf(part.set, 0x80) : `(${inner})`}${least === 0 ? '*' : '+'}`;
}
