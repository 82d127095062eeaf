import { parse } from 'unbash';
import { type Stream, UNKNOWN, type Walk } from './events.ts';
import { runScript } from './programs.ts';
import type { Scope } from './scope.ts';
import { walkText } from './walk.ts';

/** Follows a command that changes the shell itself. Any other is `undefined`. */
export function* builtin(name: string, args: readonly string[], scope: Scope): Walk<Stream | undefined> {
  const operands = args.filter((arg) => !/^-./.test(arg));
  const [first] = operands;
  switch (name) {
    case 'builtin':
    case 'command':
      return args[0] === undefined ? '' : yield* builtin(args[0], args.slice(1), scope);
    case 'eval':
      return yield* walkText((args[0] === '--' ? args.slice(1) : args).join(' '), scope);
    case 'trap':
      if (first && operands.length > 1) yield* walkText(first, scope.conditional());
      return '';
    case 'source':
    case '.':
      if (args.length > 1) scope.variables.set('@', args.slice(1));
      return yield* runScript(first === '/dev/stdin' ? scope.stdin : { file: scope.resolve(first ?? UNKNOWN) }, scope);
    case 'cd':
    case 'pushd':
      if (name === 'pushd') scope.variables.set('DIRSTACK', [scope.cwd, ...(scope.variables.get('DIRSTACK') ?? [])]);
      scope.enter(first === '-' ? scope.get('OLDPWD') : (first ?? scope.get('HOME')));
      return '';
    case 'popd':
      scope.enter(scope.get('DIRSTACK'));
      scope.variables.set('DIRSTACK', scope.variables.get('DIRSTACK')?.slice(1) ?? []);
      return '';
    case 'export':
    case 'declare':
    case 'typeset':
      if (name === 'export' || args.includes('-x')) for (const each of operands) scope.exported.add(each);
      return '';
    case 'read':
    case 'unset':
    case 'mapfile':
    case 'readarray':
    case 'getopts':
      for (const each of operands) scope.set(each, UNKNOWN);
      return '';
    case 'set':
      if (args[0] === '--' || args[0] === first) scope.variables.set('@', args.slice(args[0] === '--' ? 1 : 0));
      return '';
    case 'shift':
      shift(Number(first ?? 1), scope);
      return '';
    case 'alias':
      for (const [, alias = '', text] of operands.map((each) => /^([^=]+)=(.*)$/s.exec(each) ?? [])) {
        scope.functions.set(alias, parse(`${text} "$@"`));
      }
      return '';
    default:
      return undefined;
  }
}

function shift(count: number, scope: Scope): void {
  const args = scope.variables.get('@') ?? [UNKNOWN];
  const unknown = Number.isNaN(count) || args.slice(0, count).includes(UNKNOWN);
  scope.variables.set('@', unknown ? [UNKNOWN] : args.slice(count));
}
