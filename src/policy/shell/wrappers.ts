import { type RouteStep, UNKNOWN } from './events.ts';
import { readOptions } from './options.ts';

/** A command that another program starts. */
export interface Inner {
  readonly argv: readonly string[];
  /** It runs beyond these, with none of this side's variables. */
  readonly route?: readonly RouteStep[];
  readonly cwd?: string | undefined;
  /** As `NAME=value`. */
  readonly variables?: readonly string[];
}

export type Reader = (args: readonly string[]) => Inner[];

/** The argv of a shell that runs words joined by spaces, or its input when there are none. */
export const throughShell = (words: readonly string[]): string[] =>
  words.length > 0 ? ['sh', '-c', words.join(' ')] : ['sh'];

/** Programs that run a command on the same machine. */
export const WRAPPERS = new Map<string, Reader>([
  ['env', env],
  ['sudo', sudo],
  ['xargs', xargs],
  ['find', find],
  ['flock', flock],
  ['command', (args) => (/^-p?[vV]/.test(args[0] ?? '') ? [{ argv: ['which', ...args.slice(1)] }] : after('')(args))],
  ['watch', (args) => [{ argv: throughShell(readOptions(args, { valued: '-n --interval' }).operands) }]],
  ['parallel', parallel],
  ['su', scriptOption],
  ['runuser', scriptOption],
  ['script', scriptOption],
  ['exec', after('-a')],
  ['nohup', after('')],
  ['setsid', after('')],
  ['busybox', after('')],
  ['unbuffer', after('')],
  ['chronic', after('')],
  ['caffeinate', after('-t -w')],
  ['doas', after('-u -C')],
  ['time', after('-f -o --format --output')],
  ['nice', after('-n --adjustment')],
  ['ionice', after('-c -n --class --classdata')],
  ['stdbuf', after('-i -o -e --input --output --error')],
  ['strace', after('-o -e -p -s -u -E')],
  ['sshpass', after('-p -f -d -P')],
  ['timeout', after('-s -k --signal --kill-after', 1)],
  ['taskset', after('', 1)],
  ['chrt', after('', 1)],
]);

/** The command follows the options and `skipped` operands. */
function after(valued: string, skipped = 0): Reader {
  return (args) => [{ argv: readOptions(args, { valued }).operands.slice(skipped) }];
}

function withVariables(operands: readonly string[], cwd: string | undefined): Inner {
  const found = operands.findIndex((word) => !/^\w+=|^-$/.test(word));
  const start = found < 0 ? operands.length : found;
  return { argv: operands.slice(start), variables: operands.slice(0, start), cwd };
}

function env(args: readonly string[]): Inner[] {
  const { operands, last } = readOptions(args, { valued: '-u -C -S -P --unset --chdir --split-string' });
  const [split, cwd] = [last('-S', '--split-string'), last('-C', '--chdir')];
  return [split ? { argv: ['sh', '-c', `${split} "$@"`, 'sh', ...operands], cwd } : withVariables(operands, cwd)];
}

function sudo(args: readonly string[]): Inner[] {
  const valued = '-u -g -h -p -C -D -R -T -U -r -t --user --group --host --prompt --chdir --chroot --close-from';
  const { operands, has, last } = readOptions(args, { valued });
  if (has('-l', '--list')) return [];
  const cwd = has('-i', '--login') ? UNKNOWN : last('-D', '--chdir');
  return [withVariables(operands.length === 0 && has('-i', '-s') ? ['sh'] : operands, cwd)];
}

function xargs(args: readonly string[]): Inner[] {
  const valued = '-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-procs --max-chars';
  const { operands, has, last } = readOptions(args, { valued });
  const marker = last('-I', '-J', '--replace') ?? (has('-i', '--replace') ? '{}' : undefined);
  return [{ argv: marker ? operands.map((word) => word.replaceAll(marker, UNKNOWN)) : [...operands, UNKNOWN] }];
}

function parallel(args: readonly string[]): Inner[] {
  const { operands } = readOptions(args, { valued: '-j -n -N -S -a --jobs' });
  const end = operands.includes(':::') ? operands.indexOf(':::') : operands.length;
  if (end === 0) return operands.slice(1).map((script) => ({ argv: ['sh', '-c', script] }));
  const script = operands.slice(0, end).join(' ');
  return [{ argv: ['sh', '-c', script.includes('{}') ? script.replaceAll('{}', UNKNOWN) : `${script} ${UNKNOWN}`] }];
}

function find(args: readonly string[]): Inner[] {
  return args.flatMap((arg, index) => {
    if (!/^-(exec|ok)(dir)?$/.test(arg)) return [];
    const rest = args.slice(index + 1).map((word) => word.replaceAll('{}', UNKNOWN));
    const end = rest.findIndex((word) => word === ';' || word === '+');
    return { argv: end < 0 ? rest : rest.slice(0, end), cwd: arg.endsWith('dir') ? UNKNOWN : undefined };
  });
}

function flock(args: readonly string[]): Inner[] {
  const [, ...argv] = readOptions(args, { valued: '-w -E --wait --timeout --conflict-exit-code' }).operands;
  return [{ argv: argv[0] === '-c' || argv[0] === '--command' ? ['sh', '-c', ...argv.slice(1)] : argv }];
}

function scriptOption(args: readonly string[]): Inner[] {
  const { last, has, operands } = readOptions(args, { valued: '-c -s -u -g --command --shell --user', anywhere: true });
  const script = last('-c', '--command');
  if (script === undefined) return has('-u', '--user') ? [{ argv: operands }] : [];
  return [{ argv: ['sh', '-c', script], cwd: operands.includes('-') || has('-l', '--login') ? UNKNOWN : undefined }];
}
