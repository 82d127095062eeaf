import { posix } from 'node:path';
import { type Stream, UNKNOWN } from './events.ts';
import type { Scope } from './scope.ts';

/** What the few programs print that scripts and arguments are commonly built with. Any other is `undefined`. */
export function outputOf(program: string, args: readonly string[], scope: Scope): Stream | undefined {
  const [first = '', ...rest] = args;
  switch (program) {
    case 'echo':
      if (!/^-[neE]+$/.test(first)) return `${args.join(' ')}\n`;
      return (first.includes('e') ? unescaped(rest.join(' ')) : rest.join(' ')) + (first.includes('n') ? '' : '\n');
    case 'printf':
      if (first === '-v') scope.set(rest[0] ?? '', UNKNOWN);
      return first === '-v' ? '' : formatted(first, rest);
    case 'cat':
      if (args.length === 0 || (args.length === 1 && first === '-')) return scope.stdin;
      return args.length === 1 ? { file: scope.resolve(first) } : UNKNOWN;
    case 'tee':
      for (const file of args.filter((arg) => !arg.startsWith('-')))
        scope.written.set(scope.resolve(file), scope.stdin);
      return scope.stdin;
    case 'pwd':
      return `${scope.cwd}\n`;
    case 'which':
      return `${UNKNOWN}/${posix.basename(first)}\n`;
    default:
      return undefined;
  }
}

const unescaped = (text: string): string => text.replaceAll('\\n', '\n').replaceAll('\\t', '\t');

function formatted(format: string, args: readonly string[]): string {
  if (/%[^s]/.test(format)) return UNKNOWN;
  const left = [...args];
  let text = '';
  do text += unescaped(format).replaceAll('%s', () => left.shift() ?? '');
  while (left.length > 0 && format.includes('%s') && text.length < 1_000_000);
  return text;
}
