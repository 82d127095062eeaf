// A sync's report in words. Names come from a target, and so are made visible.
import { visibleLine } from '../base/visible.ts';
import type { Problem } from './copies.ts';
import type { FileChange, SyncReport } from './report.ts';

const MAX_NAME = 200;
const MAX_PROBLEMS = 20;
const MAX_FILES = 50;

// Not by a locale, whose first use takes 20 ms.
export const filesOf = (count: number): string =>
  `${String(count).replace(/\B(?=(\d{3})+$)/g, ',')} file${count === 1 ? '' : 's'}`;

/** Empty if nothing came home and nothing is wrong. */
export function summaryOf(report: SyncReport): string[] {
  return [...arrivalOf(report, 'came'), ...report.notes.map((note) => visibleLine(note)), ...problemsOf(report)];
}

/** With the files that went each way. */
export function detailsOf(report: SyncReport): string {
  const lines = [...transfersOf(report), ...report.notes.map((note) => visibleLine(note)), ...problemsOf(report)];
  return lines.join('\n') || `The project and its copy in ${report.target} are the same.`;
}

export function transfersOf(report: SyncReport, { dryRun = false, limit = MAX_FILES } = {}): string[] {
  const { target, folder, isNew, sent, cameHome, waiting } = report;
  const lines = [];
  if (sent.length > 0 || isNew) {
    lines.push(`${dryRun ? 'Would send' : 'Sent'} ${filesOf(sent.length)} to ${target}:${folder}`);
    if (dryRun || !isNew) lines.push(...changeLines(sent, limit));
  }
  lines.push(...arrivalOf(report, dryRun ? 'would come' : 'came'), ...changeLines(cameHome, limit));
  if (waiting > 0 && !report.refusal) lines.push(`Changes to ${filesOf(waiting)} wait in ${target} for envhop pull.`);
  return lines;
}

function arrivalOf({ target, cameHome, commits }: SyncReport, verb: string): string[] {
  const files = cameHome.length > 0 ? [filesOf(cameHome.length)] : [];
  const things = [...files, ...(commits ? [`${commits.count} commit${commits.count === 1 ? '' : 's'}`] : [])];
  return things.length > 0 ? [`${things.join(' and ')} ${verb} home from ${target}`] : [];
}

export const changeLines = (changes: readonly FileChange[], limit = MAX_FILES): string[] =>
  bounded(changes, limit, ({ path, change }) => `  ${change.padEnd(8)} ${visibleLine(path, MAX_NAME)}`);

/** What keeps the two sides apart, and how to end it. */
export function problemsOf({ conflicts, held, refusal }: SyncReport, limit = MAX_PROBLEMS): string[] {
  const section = (label: string, problems: readonly Problem[], advice: string) =>
    problems.length === 0 ? [] : [...problemLines(label, problems, limit), advice];
  return [
    ...section('Conflict', conflicts, 'Both versions are kept. Choose with: envhop pull --ours PATH, or --theirs PATH'),
    ...section('Held', held, 'See held changes with envhop diff, and take them with envhop pull in a terminal.'),
    ...(refusal ? [refusal] : []),
  ];
}

export const problemLines = (label: string, problems: readonly Problem[], limit = MAX_PROBLEMS): string[] =>
  bounded(
    problems,
    limit,
    ({ path, reason }) => `${label}: ${visibleLine(path, MAX_NAME)}: ${visibleLine(reason, 400)}`,
  );

function bounded<Item>(items: readonly Item[], limit: number, describe: (item: Item) => string): string[] {
  const rest = items.length > limit ? [`  and ${(items.length - limit).toLocaleString('en')} more`] : [];
  return [...items.slice(0, limit).map(describe), ...rest];
}
