import { forEachChild, parse, type SyntaxNode } from 'unbash';

/** One simple command, for rules that match text and not what a command would do. */
export interface WrittenCommand {
  /** With its assignments, quotes and redirections. */
  readonly text: string;
  /** Its name and its arguments, without their quotes. */
  readonly words: readonly string[];
}

/** Lists every simple command, those in substitutions too. Text with none, or with bad syntax, counts as one itself. */
export function commandsAsWritten(script: string): WrittenCommand[] {
  const found: WrittenCommand[] = [];
  let isUnreadable = false;
  function visit(node: SyntaxNode, outer: string): void {
    // Escapes inside backticks are undone first, so positions there count in a text of its own.
    const source = (node.type === 'Script' && node.source) || outer;
    if (node.type === 'Script' && node.errors?.length) isUnreadable = true;
    if (node.type === 'Command' && node.name) {
      const args = node.args.flatMap((arg) => (arg.type === 'Word' ? arg.value : []));
      found.push({ text: source.slice(node.pos, node.end), words: [node.name.value, ...args] });
    }
    forEachChild(node, (child) => visit(child, source));
  }
  visit(parse(script), script);
  return isUnreadable || found.length === 0 ? [...found, { text: script.trim(), words: [] }] : found;
}

/** The arguments that are no flag and need no expansion, each up to its first glob, as paths from `cwd`. */
export const pathsAmong = (words: readonly string[], cwd: string): string[] =>
  words
    .filter((word) => !/^[-+]|[$`]/.test(word))
    .map((word) => word.replace(/[?*[].*/s, ''))
    .map((path) => (/^[/~]/.test(path) ? path : `${cwd}/${path}`));

/** The first two words, and a third that may be a subcommand, as in `npm run test`. */
export const leadingWords = (text: string): string => /^\S*( \S+( [a-z][\w:-]*(?!\S))?)?/.exec(text)?.[0] ?? '';
