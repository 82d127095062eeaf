import { type Command, forEachChild, parse, type SyntaxNode } from 'unbash';
import { quote } from '../base/quote.ts';

interface Cut {
  readonly pos: number;
  readonly end: number;
  readonly replacement: string;
}

const GAP = '[…]';
/** More than the log keeps of a command. */
const MAX_LENGTH = 1 << 16;
const MAX_NESTING = 4;
const SHELLS = /(^|\/)((ba|da|z|k)?sh|ssh)$/;

/** A command line for the log, without the text that it feeds to a file: here-documents, patches, `echo … >file`. */
export function withoutFileContents(commandLine: string, nesting = 0): string {
  if (!/<<|>|\btee\b|Begin Patch/.test(commandLine)) return commandLine;
  if (nesting > MAX_NESTING) return GAP;
  const text = commandLine.slice(0, MAX_LENGTH);
  const cuts: Cut[] = [];
  const visit = (node: SyntaxNode, toFile: boolean): void => {
    if (node.type === 'Command') cuts.push(...cutsOf(node, toFile, nesting));
    if (node.type === 'Redirected') cuts.push(...inputCuts(node, () => GAP));
    const stores = toFile || writesFile(node);
    forEachChild(node, (child) => visit(child, stores));
  };
  visit(parse(text), false);

  let kept = '';
  let position = 0;
  for (const { pos, end, replacement } of cuts.sort((a, b) => a.pos - b.pos)) {
    if (pos < position) continue;
    kept += text.slice(position, pos) + replacement;
    position = end;
  }
  return kept + text.slice(position);
}

function cutsOf(command: Command, toFile: boolean, nesting: number): Cut[] {
  const { name, args } = command;
  const program = name?.value ?? '';
  const inner = (script: string) => withoutFileContents(script, nesting + 1);
  // What a shell reads is commands, which the log is there to keep.
  const readsScript = SHELLS.test(program) && args.length <= 1;
  const inputs = inputCuts(command, readsScript ? inner : () => GAP);
  const isContent =
    /apply_?patch$/.test(program) || (/^(echo|printf)$/.test(program) && (toFile || writesFile(command)));
  const [first] = args;
  if (first && isContent) return [...inputs, ...args.map(({ pos, end }) => ({ pos, end, replacement: GAP }))];
  const scripts = args.flatMap((word) => {
    if (word.type !== 'Word' || !/\s/.test(word.value)) return [];
    const redacted = inner(word.value);
    return redacted === word.value ? [] : [{ pos: word.pos, end: word.end, replacement: quote(redacted) }];
  });
  return [...inputs, ...scripts];
}

function inputCuts({ redirects }: Pick<Command, 'redirects'>, keep: (text: string) => string): Cut[] {
  return redirects.flatMap((redirect) => {
    const input = redirect.type === 'HereDoc' ? redirect.body : redirect.type === 'HereString' && redirect.target;
    if (!input) return [];
    const lineEnd = redirect.type === 'HereDoc' ? '\n' : '';
    return [{ pos: input.pos, end: input.end, replacement: keep(input.text).trimEnd() + lineEnd }];
  });
}

function writesFile(node: SyntaxNode): boolean {
  if (node.type === 'Pipeline') return node.commands.some((command) => isTee(command) || writesFile(command));
  if (node.type !== 'Command' && node.type !== 'Redirected') return false;
  return node.redirects.some(
    (redirect) =>
      redirect.type === 'Redirect' && /^&?>[>|]?$/.test(redirect.operator) && redirect.target?.value !== '/dev/null',
  );
}

const isTee = (node: SyntaxNode): boolean =>
  node.type === 'Command' && [node.name, ...node.args].some((word) => word?.text === 'tee');
