// A folder or a context may hold any character. In an id, those that mean something to envhop are written as in a URL.
import { EnvhopError } from '../base/error.ts';

/** A colon before a path's first character would end the id in `TARGET:PATH`. */
const SPECIAL = /[^\p{L}\p{M}\p{N}_.@:/~-]|:(?=[/~.]|$)/gu;

export const escapeText = (text: string): string =>
  text.replace(SPECIAL, (character) => Buffer.from(character).toString('hex').toUpperCase().replace(/../g, '%$&'));

export function unescapeText(written: string): string {
  try {
    const text = decodeURIComponent(written);
    if (!/[\p{Cc}\p{Cf}\p{Cs}]/u.test(text)) return text;
  } catch {
    throw new EnvhopError('invalid-input', '"%" starts the code of a character, as in a URL; write %25 for "%" itself');
  }
  throw new EnvhopError('invalid-input', 'a name cannot hold a control character');
}
