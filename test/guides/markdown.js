// Reads a guide as a list of steps, and compares what it shows with what a terminal shows.

/**
 * Each step has the `heading` that it stands under, and a `kind`:
 *
 * - `command`: a line after `$ ` in a `console` block. `lines` is the output that follows it.
 * - `file`: a `toml` block whose first line is a comment with the file's path.
 * - `prompt`: a quotation, which is typed to the agent.
 * - `screen`: a `text` block, which the agent's terminal shows or the agent is told.
 * - `program`: a `js` block, which Node runs.
 * - `other`: any other block. It cannot be followed.
 */
export function stepsOf(markdown) {
  const parts = /^ *(`{3,}|~{3,})(.*)\n([\s\S]*?)^ *\1$|^#+ (.*)|^((?:> .*\n)+)/gm;
  let heading;
  return [...markdown.matchAll(parts)].flatMap(([, , language, body, title, quotation]) => {
    heading = title ?? heading;
    if (title) return [];
    if (quotation) return { heading, kind: 'prompt', text: quotation.replace(/\n?^> |\n$/gm, ' ').trim() };
    return stepsOfBlock(language, body).map((step) => ({ heading, ...step }));
  });
}

function stepsOfBlock(language, body) {
  const linesOf = (text) => text.split('\n').filter((line) => line.trim());
  if (language === 'console' && body.startsWith('$ ')) {
    const commands = body.split(/^\$ /m).slice(1).map(linesOf);
    return commands.map(([text, ...lines]) => ({ kind: 'command', text, lines }));
  }
  const path = /^# (\S+\.toml)\n/.exec(body)?.[1];
  if (language === 'toml' && path) return [{ kind: 'file', path, text: body }];
  return [{ kind: { text: 'screen', js: 'program' }[language] ?? 'other', text: body, lines: linesOf(body) }];
}

/** A hash, an id of envhop's, or a Slurm job's number, which in the guides starts with 47. */
const ID = /\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{6,40}\b|\b47\d\d\b/g;
const MEASURE = /\b(?:\d[\d.]* ?(?:ms|s|m|h|d|B|kB)){1,2}\b/g;
const ANY_MEASURE = String.raw`(?:\d[\d.:]*(?:ms|s|m|h|d|B|kB)){1,2}`;
const SPECIAL = new RegExp(`(${ID.source}|${MEASURE.source}|…)`);

const isWhole = (pattern, text) => text.match(pattern)?.[0] === text;
const withoutSpaces = (text) => text.replace(/\s/g, '');

/** A guide's examples, and what each stands for in this run. An id gets its value when it is first seen. */
export class Examples {
  #values;

  constructor(values) {
    this.#values = new Map(Object.entries(values));
  }

  fillIn(text) {
    return [...this.#values].reduce((filled, [example, value]) => filled.replaceAll(example, value), text);
  }

  /**
   * Returns the first of `lines` that the screen lacks, if any. They must come in order, and the screen may have more
   * between them. Times, sizes, spaces and line breaks may differ, and `…` stands for any text.
   */
  firstMissing(lines, screen) {
    const text = withoutSpaces(screen);
    const match = this.#patternOf(lines).exec(text);
    if (!match) return lines.find((_, index) => !this.#patternOf(lines.slice(0, index + 1)).test(text));
    for (const [name, value] of Object.entries(match.groups ?? {})) this.#values.set(name.slice(1), value);
    return undefined;
  }

  #patternOf(lines) {
    const named = new Set();
    const pieces = lines
      .join('…')
      .split(SPECIAL)
      .map((piece) => {
        if (piece === '…') return '.*?';
        if (isWhole(MEASURE, piece)) return ANY_MEASURE;
        if (!isWhole(ID, piece) || this.#values.has(piece)) return literal(withoutSpaces(this.fillIn(piece)));
        if (named.has(piece)) return `\\k<_${piece}>`;
        named.add(piece);
        return `(?<_${piece}>${/^\d+$/.test(piece) ? '\\d+' : `[0-9a-f]{${piece.length}}`})`;
      });
    return new RegExp(
      pieces
        .join('')
        .replace(/(\.\*\?)+/g, '.*?')
        .replace(/^\.\*\?/, ''),
    );
  }
}

const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
