import { plainLine } from '../../base/text.ts';
import { resolvePattern } from '../../hops/names.ts';
import { matches } from '../../hops/pattern.ts';
import { type LogEntry, readLog } from '../../policy/audit-reader.ts';
import { colors } from '../colors.ts';
import { refuseUnquotedTarget } from '../redirect.ts';
import { parseFlags, UsageError } from '../usage.ts';

export const HELP = `Usage: envhop log [OPTIONS]

Shows what agents did and what was decided, oldest first.

  --target PATTERN   Only in the targets that match
  --thread ID        Only this thread; the start or end of its id is enough
  --since WHEN       Only since 90s, 15m, 2h, 7d, or a date such as 2026-03-01 or 2026-03-01T14:30
  --follow, -f       Keep printing new entries
  --json             One object per line: {time, thread, target, action, detail, decision, result}

  envhop log --target 'ssh:prod>docker:*' --since 2h`;

const UNIT_SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };

export async function run(args: string[]): Promise<number> {
  const { values, positionals } = parseFlags('log', args, {
    target: { type: 'string' },
    thread: { type: 'string' },
    since: { type: 'string' },
    follow: { type: 'boolean', short: 'f' },
    json: { type: 'boolean' },
  });
  if (positionals.length > 0) throw new UsageError('`envhop log` takes only options, such as --target ssh:box.');
  refuseUnquotedTarget();
  const pattern = values.target === undefined ? undefined : resolvePattern(values.target);
  const since = values.since === undefined ? 0 : parseSince(values.since);
  const { thread: wanted = '' } = values;

  const readerGone = new AbortController();
  process.stdout.once('error', () => readerGone.abort());
  for await (const entry of readLog(values.follow ? readerGone.signal : undefined)) {
    const thread = entry.thread ?? '';
    if (pattern && !matches(pattern, entry.target)) continue;
    if (Date.parse(entry.time) < since || !(thread.startsWith(wanted) || thread.endsWith(wanted))) continue;
    console.log(values.json ? JSON.stringify(entry) : describe(entry));
  }
  return 0;
}

function parseSince(text: string): number {
  const [, count, unit = ''] = /^(\d+) ?([smhdw])$/i.exec(text) ?? [];
  const seconds = UNIT_SECONDS[unit.toLowerCase()];
  if (seconds) return Date.now() - Number(count) * seconds * 1000;
  // A date alone would be read as UTC, and the log is shown in local time.
  const time = /^\d{4}-\d\d-\d\d/.test(text) ? Date.parse(text.length === 10 ? `${text}T00:00` : text) : Number.NaN;
  if (!Number.isNaN(time)) return time;
  throw new UsageError(`--since takes a span such as 2h or a date such as 2026-03-01, not "${plainLine(text, 40)}".`);
}

function describe({ time, thread, target, action, detail, decision, result }: LogEntry): string {
  // Swedish dates are ISO's, in local time.
  const when = new Date(time).toLocaleString('sv');
  const who = plainLine(thread?.slice(-8) ?? 'person').padEnd(8);
  const what = [action, detail].filter(Boolean).join(' ').replaceAll('\n', ' ↵ ');
  const outcome = [decision, result].filter(Boolean).join(', ');
  const columns = [colors.dim(`${when} ${who}`), colors.bold(`[${plainLine(target, 2048)}]`), plainLine(what, 2100)];
  return [...columns, outcome && colors.dim(`→ ${plainLine(outcome)}`)].join(' ').trimEnd();
}
