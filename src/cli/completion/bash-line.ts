// bash breaks words at ":" and "@", and neither unquotes them nor quotes what is offered. So the line is read here.

interface Line {
  /** Without their quoting. The last is the one being typed, and may be empty. */
  readonly words: string[];
  /** The quote that is still open at the end. */
  readonly quote: string | undefined;
}

export function readLine(line: string): Line {
  const words: string[] = [];
  let word: string | undefined;
  let quote: string | undefined;
  for (let at = 0; at < line.length; at++) {
    const character = line.charAt(at);
    if (character === quote) quote = undefined;
    else if (!quote && /['"]/.test(character)) [quote, word] = [character, word ?? ''];
    else if (!quote && /[ \t\n]/.test(character)) {
      if (word !== undefined) words.push(word);
      word = undefined;
    } else {
      const escapes = character === '\\' && (!quote || (quote === '"' && /[$`"\\]/.test(line.charAt(at + 1))));
      word = (word ?? '') + (escapes ? line.charAt(++at) : character);
    }
  }
  return { words: [...words, word ?? ''], quote };
}

/** What bash must put in the place of `replaced`, the end of the line, for its last word to become `offer`. */
export function replacementFor(offer: string, line: string, replaced: string): string {
  const { words, quote } = readLine(line.slice(0, line.length - replaced.length));
  const kept = words.at(-1) ?? '';
  const rest = offer.slice(kept.length);
  if (quote === "'") return rest.replaceAll("'", `'\\''`);
  if (quote === '"') return rest.replace(/[$`"\\]/g, '\\$&').replaceAll('!', '"\\!"');
  // A tilde that starts a word would become the home on this machine.
  return rest.replace(kept === '' ? /^~|[^\w./:@+=,%~\u0080-\uffff-]/g : /[^\w./:@+=,%~\u0080-\uffff-]/g, '\\$&');
}
