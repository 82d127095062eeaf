// A pattern as a JavaScript regex, which matches exactly the lines that ripgrep does.
import { isUtf8 } from 'node:buffer';
import { WORD } from './characters.ts';
import type { Assertion, RegexNode } from './parse-regex.ts';

const [AFTER_WORD, AFTER_OTHER] = [`(?<=${WORD.source})`, `(?<!${WORD.source})`];
const [BEFORE_WORD, BEFORE_OTHER] = [`(?=${WORD.source})`, `(?!${WORD.source})`];

const ASSERTIONS: Record<Assertion, string> = {
  start: '^',
  end: '$',
  boundary: `(?:${AFTER_WORD}${BEFORE_OTHER}|${AFTER_OTHER}${BEFORE_WORD})`,
  'no-boundary': `(?:${AFTER_WORD}${BEFORE_WORD}|${AFTER_OTHER}${BEFORE_OTHER})`,
  'word-start': AFTER_OTHER + BEFORE_WORD,
  'word-end': AFTER_WORD + BEFORE_OTHER,
};

export const localRegex = (node: RegexNode): RegExp => new RegExp(sourceOf(node), 'v');

function sourceOf(node: RegexNode): string {
  switch (node.kind) {
    case 'character':
      return node.set.source;
    case 'assertion':
      return ASSERTIONS[node.assertion];
    case 'sequence':
      return node.parts.map(sourceOf).join('');
    case 'choice':
      return `(?:${node.parts.map(sourceOf).join('|')})`;
    case 'repeat':
      return `(?:${sourceOf(node.part)}){${node.min},${node.max === Infinity ? '' : node.max}}`;
  }
}

const SEQUENCE_OR_BYTE = /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[\x80-\xff]/g;

/** Each byte that is not UTF-8 becomes a lone surrogate, which no part of a pattern matches. */
export function decodeLine(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return bytes.toString('latin1').replace(SEQUENCE_OR_BYTE, (found) => {
    const sequence = Buffer.from(found, 'latin1');
    return isUtf8(sequence) ? sequence.toString() : '\udc80'.repeat(found.length);
  });
}
