import * as z from 'zod';
import { EnvhopError } from '../base/error.ts';
import { quote } from '../base/quote.ts';
import { inertText, plainLine } from '../base/text.ts';
import { count, defineTool, MAX_TEXT, pathIn } from './tool.ts';

const MAX_LINES = 200;
const MAX_COLUMNS = 400;
const MAX_GLOBS = 64;
const SEARCH_SECONDS = 30;

const inputSchema = z.object({
  pattern: z.string().optional().describe('Regex; omit to list files'),
  path: z.string().optional(),
  glob: z.string().optional().describe('Such as *.py'),
  ignore_case: z.boolean().optional(),
});

type Input = z.infer<typeof inputSchema>;

export const search = defineTool({
  name: 'search',
  description: 'Search the files under a path. Returns file:line:text.',
  effect: 'read',
  input: inputSchema,
  about: ({ path }) => path ?? '.',
  async run(input, context) {
    const { machine, cwd, signal } = context;
    const path = input.path?.startsWith('~') ? pathIn(context, input.path) : input.path || '.';
    // As a job, since it may be slow, and since ripgrep may be on PATH only after a login.
    const argv = ['sh', '-c', scriptFor(input, path.startsWith('/') ? path : `./${path.replace(/^\.(\/|$)/, '')}`)];
    const job = await machine.startJob({ argv, cwd, label: `search ${input.pattern ?? input.glob ?? ''}` });
    try {
      await job.wait(SEARCH_SECONDS * 1000, signal);
      const output = (await job.read(0, MAX_LINES * MAX_COLUMNS * 4)).bytes.toString();
      if (job.state.exit) throw new EnvhopError(`Cannot search: ${plainLine(output)}`);
      return report(output, input.pattern ? 'matching line' : 'file', job.state.exit === undefined);
    } finally {
      if (job.state.exit === undefined) await job.end().catch(() => {});
      job.site.release(job);
    }
  },
});

function scriptFor({ pattern, glob, ignore_case: ignoreCase }: Input, path: string): string {
  const globs = glob ? withoutBraces(glob) : [];
  const caseFlag = ignoreCase ? ['-i'] : [];
  const rg = quote('rg', '--no-config', '--hidden', '-g', '!.git', ...globs.flatMap((one) => ['-g', one]));
  const rgMatch = pattern && quote(...caseFlag, '-nH', '--no-heading', '-e', pattern);
  const grep = pattern && quote('grep', '-nHIE', ...caseFlag, '-e', asExtended(pattern));
  const names = globs.map((one) => (one.includes('/') ? byPath(one) : quote('-name', one))).join(' -o ');
  const find = `find -H . -name .git -prune -o -type f ${names && `\\( ${names} \\)`}`.replace('.', () => quote(path));
  // A bad pattern shows on an empty file. After that, complaints are only about files that cannot be read.
  return `[ -e ${quote(path)} ] || { printf '%s does not exist.' ${quote(path)}; exit 2; }
[ -d ${quote(path)} ] || [ -f ${quote(path)} ] || { printf '%s is not a file or a folder.' ${quote(path)}; exit 2; }
if command -v rg >/dev/null; then
  ${rgMatch ? `${rg} ${rgMatch} /dev/null; [ $? = 1 ] || exit 2` : ''}
  look() { ${rg} ${rgMatch || '--files'} ${quote(path)}; }
else
  ${grep ? `echo | ${grep} >/dev/null; [ $? -le 1 ] || exit 2` : ''}
  look() { ${find} ${grep ? `-exec ${grep} {} +` : '-print'}; }
fi
look 2>/dev/null | head -n ${MAX_LINES + 1} | cut -b 1-${MAX_COLUMNS}`;
}

/** Models write Perl's shorthand, which ripgrep reads and grep does not. */
const asExtended = (pattern: string): string =>
  pattern.replace(/\[\^?\]?(?:\\.|\[:\w+:\]|[^\]])*\]|\\.|\(\?:/g, (piece) => {
    if (piece.startsWith('[')) return piece.replace(/\\./g, (escaped) => CLASSES[escaped] ?? escaped);
    if (piece === '(?:') return '(';
    const members = CLASSES[piece.toLowerCase()];
    return members ? `[${piece === piece.toLowerCase() ? '' : '^'}${members}]` : piece;
  });

const CLASSES: Record<string, string> = { '\\d': '0-9', '\\s': '[:space:]', '\\w': '[:alnum:]_' };

/** In `find -path`, a star crosses folders. */
const byPath = (glob: string): string =>
  quote('-path', `*/${glob.replace(/^(\.?\/|\*\*\/)/, '').replace(/\*\*\/?/g, '*')}`);

function withoutBraces(glob: string): string[] {
  let globs = [glob];
  for (const [group, choices = ''] of glob.matchAll(/\{([^{}]*)\}/g)) {
    globs = globs.flatMap((one) => choices.split(',').map((choice) => one.replace(group, () => choice)));
    if (globs.length > MAX_GLOBS) throw new EnvhopError(`The glob has over ${MAX_GLOBS} forms. Give a simpler one.`);
  }
  return globs;
}

function report(output: string, thing: string, unfinished: boolean): string {
  const all = output.split('\n').filter((line) => line && !line.includes('\0'));
  let room = MAX_TEXT;
  const lines = all
    .slice(0, MAX_LINES)
    .map((line) => inertText(line.replace(/^\.\/|\r$/g, '')))
    .filter((line) => {
      room -= line.length + 1;
      return room > 0;
    })
    .sort(new Intl.Collator('en', { numeric: true }).compare);
  const note = unfinished
    ? `[Stopped after ${SEARCH_SECONDS} s. Narrow the path.]`
    : lines.length < all.length && '[There are more. Narrow the pattern, path or glob.]';
  return [count(lines.length, thing), ...lines, note].filter(Boolean).join('\n');
}
