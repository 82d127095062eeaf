import { posix } from 'node:path';
import { traceDropped } from '../../base/trace.ts';
import { CLIENTS } from './clients.ts';
import { type Command, isKnown, type ScriptFile, type Stream, UNKNOWN, UnreadableError, type Walk } from './events.ts';
import { readOptions } from './options.ts';
import { outputOf } from './output.ts';
import type { Scope } from './scope.ts';
import { walkText } from './walk.ts';
import { type Inner, WRAPPERS } from './wrappers.ts';

const SHELL = /^(?:sh|bash|dash|ash|zsh|ksh|mksh)$/;
const OTHER_INTERPRETER = /^#!(?!.*\b(?:ba|da|a|z|k|mk)?sh\b)/;

/** Whether the walk knows how this program starts others. */
export const isFollowed = (program: string): boolean =>
  SHELL.test(program) || CLIENTS.has(program) || WRAPPERS.has(program);

/** Yields a program, then whatever it starts in turn. */
export function* runProgram([name, ...args]: readonly string[], scope: Scope): Walk<Stream> {
  if (name === undefined) return '';
  const { route, cwd, block, captured } = scope;
  const program = posix.basename(name);
  const command: Command = {
    kind: 'command',
    program,
    args,
    route,
    cwd,
    block,
    captured,
    environment: scope.environment(),
  };
  yield command;
  try {
    scope.descend();
    return command.output ?? (yield* follow(name, command, scope));
  } finally {
    scope.ascend();
  }
}

export function* runScript(source: Stream, scope: Scope): Walk<Stream> {
  const written = typeof source === 'string' ? source : (scope.written.get(source.file) ?? source);
  if (typeof written === 'string') return OTHER_INTERPRETER.test(written) ? UNKNOWN : yield* walkText(written, scope);
  if (!isKnown(written.file)) return UNKNOWN;
  const script: ScriptFile = { kind: 'script', path: written.file, route: scope.route };
  yield script;
  const { steps } = scope.used;
  try {
    return script.text === undefined ? UNKNOWN : yield* runScript(script.text, scope);
  } catch (error) {
    if (!(error instanceof UnreadableError)) throw error;
    if (!script.lenient) throw new UnreadableError(`${script.path}: ${error.message}`);
    traceDropped('reading a script that a command runs', error);
    scope.used.steps = steps;
    return UNKNOWN;
  }
}

function* follow(name: string, { program, args, runs }: Command, scope: Scope): Walk<Stream> {
  if (runs) return yield* runInner({ argv: ['sh', '-c', runs.script, 'sh', ...runs.args], cwd: runs.cwd }, scope);
  if (SHELL.test(program)) return yield* runShell(args, scope);
  const inners = (CLIENTS.get(program) ?? WRAPPERS.get(program))?.(args);
  if (inners) {
    let output: Stream = UNKNOWN;
    for (const inner of inners) output = yield* runInner(inner, scope);
    return output;
  }
  const output = outputOf(program, args, scope);
  if (output !== undefined) return output;
  return name.includes('/') ? yield* runScript({ file: scope.resolve(name) }, scope.child(args)) : UNKNOWN;
}

function runInner({ argv, route, cwd, variables = [] }: Inner, scope: Scope): Walk<Stream> {
  const inner = route ? scope.beyond(route) : scope.subshell();
  if (cwd !== undefined) inner.enter(cwd);
  for (const [, name, value = ''] of variables.map((each) => /^(\w+)=(.*)$/s.exec(each) ?? [])) {
    if (name) inner.export(name, value);
  }
  return runProgram(argv, inner);
}

function* runShell(args: readonly string[], scope: Scope): Walk<Stream> {
  const signless = args.map((arg) => arg.replace(/^\+(?=[a-zA-Z]+$)/, '-'));
  const { has, operands } = readOptions(signless, { valued: '-o -O --rcfile --init-file' });
  if (has('-n', '--version', '--help')) return UNKNOWN;
  const [first, ...rest] = operands[0] === '-' ? ['/dev/stdin', ...operands.slice(1)] : operands;
  if (has('-c')) {
    const child = scope.child(rest.slice(1));
    if (rest[0]) child.set('0', rest[0]);
    return yield* walkText(first ?? '', child);
  }
  const fromInput = first === undefined || first === '/dev/stdin' || has('-s');
  const child = scope.child(has('-s') ? operands : rest);
  if (fromInput) child.stdin = UNKNOWN;
  return yield* runScript(fromInput ? scope.stdin : { file: scope.resolve(first) }, child);
}
