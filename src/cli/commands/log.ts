import { parseDuration } from '../../base/duration.ts';
import { plainLine } from '../../base/text.ts';
import { visibleLine } from '../../base/visible.ts';
import type { Skipped } from '../../config/json-lines.ts';
import { resolvePattern } from '../../hops/names.ts';
import { matches } from '../../hops/pattern.ts';
import { type LogEntry, readLog } from '../../policy/audit-reader.ts';
import { colors } from '../colors.ts';
import type { Command } from '../command.ts';
import { printJsonLine, warn } from '../print.ts';
import { refuseUnquotedTarget } from '../redirect.ts';
import { UsageError } from '../usage.ts';

interface Options {
  readonly target?: string;
  readonly thread?: string;
  readonly since?: string;
  readonly follow?: true;
  readonly json?: true;
}

export function declare(command: Command): void {
  command
    .description('Shows what agents did and what was decided, oldest first.')
    .option('--target <pattern>', 'Only in the targets that match')
    .option('--thread <id>', 'Only this thread; the start or end of its id is enough')
    .option('--since <when>', 'Only since 90s, 15m, 2h, 7d, or a date such as 2026-03-01 or 2026-03-01T14:30')
    .option('-f, --follow', 'Keep printing new entries')
    .option('--json', 'One object per line: {time, thread, target, action, detail, decision, result}')
    .examples("envhop log --target 'ssh:prod>docker:*' --since 2h")
    .runs(log);
}

async function log(options: Options): Promise<number> {
  refuseUnquotedTarget();
  const pattern = options.target === undefined ? undefined : resolvePattern(options.target);
  const since = options.since === undefined ? 0 : parseSince(options.since);
  const { thread: wanted = '' } = options;

  const readerGone = new AbortController();
  process.stdout.once('error', () => readerGone.abort());
  for await (const entry of readLog(options.follow ? readerGone.signal : undefined, warnOnce())) {
    const thread = entry.thread ?? '';
    if (pattern && !matches(pattern, entry.target)) continue;
    if (Date.parse(entry.time) < since || !(thread.startsWith(wanted) || thread.endsWith(wanted))) continue;
    if (options.json) printJsonLine(entry);
    else console.log(describe(entry));
  }
  return 0;
}

function warnOnce(): (file: string, reason: Skipped) => void {
  const said = new Set<string>();
  return (file, reason) => {
    const what = reason === 'damaged' ? 'cannot be read' : 'was written by another version of envhop';
    const message = `Part of ${file} ${what}, and is not shown.`;
    if (!said.has(message)) warn(message);
    said.add(message);
  };
}

function parseSince(text: string): number {
  const seconds = parseDuration(text);
  if (seconds !== undefined) return Date.now() - seconds * 1000;
  // A date alone would be read as UTC, and the log is shown in local time.
  const time = /^\d{4}-\d\d-\d\d/.test(text) ? Date.parse(text.length === 10 ? `${text}T00:00` : text) : Number.NaN;
  if (!Number.isNaN(time)) return time;
  throw new UsageError(`--since takes a span such as 2h or a date such as 2026-03-01, not "${plainLine(text, 40)}".`);
}

function describe({ time, thread, target, action, detail, decision, result }: LogEntry): string {
  // Swedish dates are ISO's, in local time.
  const when = new Date(time).toLocaleString('sv');
  const who = visibleLine(thread?.slice(-8) ?? 'person').padEnd(8);
  const what = [action, detail].filter(Boolean).join(' ').replaceAll('\n', ' ↵ ');
  const outcome = [decision, result].filter(Boolean).join(', ');
  const columns = [colors.dim(`${when} ${who}`), colors.bold(`[${visibleLine(target)}]`), visibleLine(what)];
  return [...columns, outcome && colors.dim(`→ ${visibleLine(outcome)}`)].join(' ').trimEnd();
}
