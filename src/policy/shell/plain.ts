import { type Command, parse, type SyntaxNode } from 'unbash';

/** Text that sh, bash and zsh all take as it stands, but for a glob or a leading `~`. */
const PLAIN_WORD = /^(?!=)(?:[\p{L}\p{N}_@%+=:,./*?~[\]-]|'[^']*'|"[^"$`\\]*")+$/u;

const MAX_LENGTH = 16_000;

/**
 * The words of each command in a line that only joins plain commands with `&&`, `||`, `|`, `;` or line breaks.
 * Returns nothing for any other line, such as one with a substitution, a variable, a redirection or a loop.
 */
export function plainCommands(line: string): string[][] | undefined {
  // Shells disagree about whether these part words.
  if (line.length > MAX_LENGTH || /[^\S \t\n]/.test(line)) return undefined;
  const script = parse(line);
  const commands = script.commands.flatMap(commandsOf);
  const isPlain = !script.errors?.length && commands.length > 0 && commands.every((words) => words !== undefined);
  return isPlain ? commands : undefined;
}

/** Splits a script where each of its outermost commands starts. One that cannot be parsed stays whole. */
export function splitCommands(text: string): string[] {
  const { commands, errors } = parse(text);
  const starts = [0, ...(errors?.length ? [] : commands.slice(1).map(({ pos }) => pos))];
  return starts.map((start, index) => text.slice(start, starts[index + 1]));
}

function commandsOf(node: SyntaxNode): (string[] | undefined)[] {
  if (node.type === 'Statement' && !node.background) return commandsOf(node.command);
  if (node.type === 'AndOr') return node.commands.flatMap(commandsOf);
  if (node.type === 'Pipeline' && node.prefixes.length === 0 && node.operators.every((one) => one === '|'))
    return node.commands.flatMap(commandsOf);
  return [node.type === 'Command' ? wordsOf(node) : undefined];
}

function wordsOf({ name, prefix, suffix }: Command): string[] | undefined {
  const words = [name, ...suffix].map((one) =>
    one?.type === 'Word' && PLAIN_WORD.test(one.text) ? one.value : undefined,
  );
  return prefix.length === 0 && words.every((word) => word !== undefined) ? words : undefined;
}
