// Reads ripgrep's regex syntax. What it cannot read exactly, it refuses.
import { EnvhopError } from '../../base/error.ts';
import { plainLine } from '../../base/text.ts';
import * as sets from './characters.ts';

export type Assertion = 'start' | 'end' | 'boundary' | 'no-boundary' | 'word-start' | 'word-end';

export type RegexNode =
  | { readonly kind: 'character'; readonly set: sets.CharacterSet }
  | { readonly kind: 'assertion'; readonly assertion: Assertion }
  | { readonly kind: 'sequence' | 'choice'; readonly parts: readonly RegexNode[] }
  | { readonly kind: 'repeat'; readonly part: RegexNode; readonly min: number; readonly max: number };

const MAX_DEPTH = 100;
const ASSERTIONS: Record<string, Assertion> = {
  '^': 'start',
  $: 'end',
  '\\b': 'boundary',
  '\\B': 'no-boundary',
  '\\<': 'word-start',
  '\\>': 'word-end',
};
const CONTROLS: Record<string, string> = { a: '\x07', f: '\f', t: '\t', n: '\n', r: '\r', v: '\v' };
const SHORTHANDS: Record<string, sets.CharacterSet> = { d: sets.DIGIT, s: sets.SPACE, w: sets.WORD };

export const parseRegex = (pattern: string): RegexNode => new Parser(pattern).parse();

const invalid = (cause: string) => new EnvhopError('invalid-input', `Cannot search: ${cause}.`);

export const needsRipgrep = (what: string): EnvhopError =>
  new EnvhopError(
    'unsupported',
    `Cannot search for ${plainLine(what)} without ripgrep. Write it another way, or install rg.`,
  );

class Parser {
  #at = 0;
  #depth = 0;
  #ignoresCase = false;

  constructor(private readonly pattern: string) {}

  parse(): RegexNode {
    const node = this.#choice();
    if (this.#at < this.pattern.length) throw invalid('a ) closes no group. Write \\) for the character');
    return node;
  }

  /** Moves past what a sticky regex matches here, if it does. */
  #take(token: RegExp): RegExpExecArray | null {
    token.lastIndex = this.#at;
    const found = token.exec(this.pattern);
    if (found) this.#at = token.lastIndex;
    return found;
  }

  #nested<Result>(read: () => Result): Result {
    if (++this.#depth > MAX_DEPTH) throw invalid(`the pattern is nested over ${MAX_DEPTH} deep`);
    const result = read();
    this.#depth--;
    return result;
  }

  #choice(): RegexNode {
    const parts = [this.#sequence()];
    while (this.#take(/\|/y)) parts.push(this.#sequence());
    return { kind: 'choice', parts };
  }

  #sequence(): RegexNode {
    const parts: RegexNode[] = [];
    while (!this.#take(/(?=[|)]|$)/y)) {
      const flags = this.#take(/\(\?([a-zA-Z-]+)\)/y)?.[1];
      if (flags) this.#setFlags(flags);
      else parts.push(this.#repeated(this.#atom()));
    }
    return { kind: 'sequence', parts };
  }

  /** Only whether a line matches counts, so a lazy repeat is the same as a greedy one. */
  #repeated(part: RegexNode): RegexNode {
    const [found, sign, least, comma, most] = this.#take(/(?:([*+?])|\{(\d{1,6})(,)?(\d{1,6})?\})\??/y) ?? [];
    if (!found) return part;
    const min = sign ? Number(sign === '+') : Number(least);
    const max = sign === '?' ? 1 : sign || comma ? Number(most ?? Infinity) : min;
    if (min > max) throw invalid(`${found} counts backwards`);
    return this.#nested(() => this.#repeated({ kind: 'repeat', part, min, max }));
  }

  #atom(): RegexNode {
    const stray = this.#take(/[*+?{]/y)?.[0];
    if (stray) throw invalid(`a ${stray} is not a valid repeat here. Write \\${stray} for the character`);
    if (this.#take(/\(/y)) return this.#nested(() => this.#group());
    const assertion = ASSERTIONS[this.#take(/[$^]|\\b(?!\{)|\\[B<>]/y)?.[0] ?? ''];
    if (assertion) return { kind: 'assertion', assertion };
    if (this.#take(/\./y)) return { kind: 'character', set: sets.ANY };
    const set = this.#bracket() ?? this.#namedSet();
    if (set) return { kind: 'character', set };
    const character = this.#character();
    if (character === '\n') throw invalid('a match lies within one line, so a pattern cannot hold a newline');
    return { kind: 'character', set: this.#cased(sets.range(character)) };
  }

  #group(): RegexNode {
    if (this.#take(/\?<?[=!]/y)) throw invalid('look-ahead and look-behind are not supported');
    const outer = this.#ignoresCase;
    this.#setFlags(this.#take(/\?([a-zA-Z-]*):|\?P?<[A-Za-z_]\w*>/y)?.[1] ?? '');
    const node = this.#choice();
    if (!this.#take(/\)/y)) throw invalid('a ( is never closed. Write \\( for the character');
    this.#ignoresCase = outer;
    return node;
  }

  /** Within one line, the other flags that pass here change nothing. */
  #setFlags(flags: string): void {
    const [valid, on = '', off = ''] = /^([imsuU]*)(?:-([isU]+))?$/.exec(flags) ?? [];
    if (valid === undefined) throw needsRipgrep(`the flags (?${flags})`);
    this.#ignoresCase = (this.#ignoresCase || on.includes('i')) && !off.includes('i');
  }

  #cased(set: sets.CharacterSet): sets.CharacterSet {
    return this.#ignoresCase ? sets.withOtherCases(set) : set;
  }

  #bracket(): sets.CharacterSet | undefined {
    const opening = this.#take(/\[\^?/y)?.[0];
    if (!opening) return undefined;
    // These stand for themselves at the start.
    const leading = [...(this.#take(/-+|\]/y)?.[0] ?? '')].map((character) => sets.range(character));
    let set = this.#nested(() => this.#members(leading));
    for (let sign = this.#take(/&&|--|~~/y)?.[0]; sign; sign = this.#take(/&&|--|~~/y)?.[0]) {
      if (sign === '~~') throw needsRipgrep('~~ in a class');
      set = (sign === '&&' ? sets.intersection : sets.difference)(
        set,
        this.#nested(() => this.#members([])),
      );
    }
    if (!this.#take(/\]/y)) throw invalid('a [ is never closed. Write \\[ for the character');
    return opening === '[^' ? sets.complement(set) : set;
  }

  #members(members: sets.CharacterSet[]): sets.CharacterSet {
    while (!this.#take(/(?=\]|&&|--|~~|$)/y)) members.push(this.#posixClass() ?? this.#bracket() ?? this.#range());
    return sets.union(members);
  }

  #posixClass(): sets.CharacterSet | undefined {
    const [found, negated, name = ''] = this.#take(/\[:(\^?)([a-z]+):\]/y) ?? [];
    if (!found) return undefined;
    const set = sets.posixClass(name);
    if (!set) throw invalid(`${found} is no class`);
    return negated ? sets.complement(this.#cased(set)) : this.#cased(set);
  }

  #range(): sets.CharacterSet {
    const named = this.#namedSet();
    const first = named ? '' : this.#character();
    if (!this.#take(/-(?![\]-]|$)/y)) return named ?? this.#cased(sets.range(first));
    const last = named || this.#namedSet() ? '' : this.#character();
    if (last === '' || (first.codePointAt(0) ?? 0) > (last.codePointAt(0) ?? 0)) {
      throw invalid('a range in a class is not valid. Write \\- for the character');
    }
    return this.#cased(sets.range(first, last));
  }

  /** Such as `\w` or `\p{Lu}`. */
  #namedSet(): sets.CharacterSet | undefined {
    const [found, letter, short, long] = this.#take(/\\(?:([dsw])|p(?:(\w)|\{([^}]*)\}))/iy) ?? [];
    if (!found) return undefined;
    const property = letter ? undefined : sets.unicodeProperty(short ?? long ?? '');
    const set = property ? this.#cased(property) : SHORTHANDS[letter?.toLowerCase() ?? ''];
    if (!set) throw needsRipgrep(found);
    return /^\\[A-Z]/.test(found) ? sets.complement(set) : set;
  }

  #character(): string {
    const plain = this.#take(/[^\\]/uy)?.[0];
    if (plain) return plain;
    const hex = this.#take(/\\(?:[xuU]\{[\da-fA-F]{1,8}\}|x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8})/y)?.[0];
    if (hex) {
      const code = Number.parseInt(hex.slice(2).replace('{', ''), 16);
      if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) throw invalid(`${hex} is no character`);
      return String.fromCodePoint(code);
    }
    const [found = '\\', name = ''] = this.#take(/\\(.)/suy) ?? [];
    const character = CONTROLS[name] ?? /^[ -/:;=?@[-`{-~]$/.exec(name)?.[0];
    if (character) return character;
    if (/\d/.test(name)) throw invalid(`back-references such as ${found} are not supported`);
    throw /[Abz]/.test(name) ? needsRipgrep(found) : invalid(`${plainLine(found)} is not a valid escape`);
  }
}
