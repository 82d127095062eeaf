// `envhop worker status` and `wait`.
import { setTimeout as sleep } from 'node:timers/promises';
import { formatDuration } from '../../base/duration.ts';
import { EnvhopError } from '../../base/error.ts';
import { visibleJson, visibleLine } from '../../base/visible.ts';
import { listOf } from '../../workers/landing/verdict.ts';
import { findProject } from '../../workers/project.ts';
import { adviceOnRefusal } from '../../workers/runners/claude-refusals.ts';
import { formatColumns } from '../columns.ts';
import { type Report, Statuses } from './statuses.ts';

const WATCH_MS = 1000;
const WAIT_MS = 200;
const HOME_AND_CLEAR = '\x1b[H\x1b[J';

export async function status(profile: string | undefined, { json, watch }: { json?: true; watch?: true }) {
  const statuses = new Statuses(await findProject());
  for (let before = ''; process.stdout.writable; await sleep(WATCH_MS)) {
    const reports = await statuses.read(profile ? [profile] : []);
    const [one] = profile ? reports : [];
    const text = json
      ? visibleJson(one ?? reports, watch ? undefined : 2)
      : (one ? linesOf(one) : tableOf(reports)).join('\n');
    const redraws = watch && !json && process.stdout.isTTY;
    // Where nothing is drawn again in place, a clock that moves on is no news.
    const news = redraws ? text : JSON.stringify(reports);
    if (news !== before) console.log(`${redraws ? HOME_AND_CLEAR : ''}${text}`);
    before = news;
    if (!watch) break;
  }
  return 0;
}

export async function wait(profiles: string[], { any = false }: { any?: boolean }): Promise<number> {
  const statuses = new Statuses(await findProject());
  const isBusy = ({ state, isBriefed }: Report) => state === 'working' || (isBriefed && state !== 'landed');
  const awaited = new Set(
    profiles.length > 0 ? profiles : (await statuses.read([])).filter(isBusy).map(({ profile }) => profile),
  );
  if (awaited.size === 0) throw new EnvhopError('not-found', 'No worker has an epic to wait for.');
  const ended: Report[] = [];
  for (; ; await sleep(WAIT_MS)) {
    for (const report of await statuses.read([...awaited])) {
      if (report.state === 'working') continue;
      awaited.delete(report.profile);
      ended.push(report);
      console.log(
        outcomeOf(report)
          .map((line) => visibleLine(line, 2048))
          .join('\n'),
      );
    }
    if (any && ended.length > 0) return ended.some(isReady) ? 0 : 1;
    if (awaited.size === 0) return ended.every(isReady) ? 0 : 1;
  }
}

const isReady = ({ state }: Report): boolean => state === 'ready' || state === 'landed';

function outcomeOf(report: Report): string[] {
  const { profile, state, reason, line, last, refusedCommand } = report;
  const saidLine = (state === 'ready' || state === 'blocked') && line;
  const advice = `See \`envhop worker log ${profile}\`. \`envhop worker say ${profile} TEXT\` goes on.`;
  return [
    `${profile}: ${saidLine || [state, reason].filter(Boolean).join(': ')}`,
    ...questionsOf(report).map((question) => `  ${question}`),
    ...((state === 'failed' || state === 'idle') && last ? [`  ${last}`, `  ${advice}`] : []),
    ...(refusedCommand && !isReady(report) ? [`  ${adviceOnRefusal(profile, refusedCommand)}`] : []),
  ];
}

const questionsOf = ({ questions, state }: Report): string[] =>
  state === 'landed' ? [] : questions.map(({ text, blocking }) => `question${blocking ? ' (blocking)' : ''}: ${text}`);

const timeOf = ({ since }: Report): string | null =>
  since && formatDuration(Math.max(0, (Date.now() - Date.parse(since)) / 1000));

/** The protocol's five lines, then any that apply. */
function linesOf(report: Report): string[] {
  const { profile, epic, branch, turn, last, target, task, problem, state, reason, files, model, base, allow } = report;
  const fields = {
    ...{ profile, epic, branch, turn, last },
    target: target === 'local' ? null : target,
    task: task?.url ?? task?.id,
    'task state': task?.state,
    'pull request': task?.pullRequest,
    ...{ problem, model, base, allow: allow.join(', ') || null },
    ...(report.isBriefed && {
      state: reason && reason !== problem ? `${state} (${reason})` : state,
      time: timeOf(report),
      files: files && (files.length > 0 ? `${files.length} (${listOf(files)})` : '0'),
    }),
  };
  return [
    ...Object.entries(fields).flatMap(([name, value]) => (typeof value === 'string' ? `${name}: ${value}` : [])),
    ...questionsOf(report),
    ...overlapsOf(report),
  ].map((line) => visibleLine(line, 2048));
}

function tableOf(reports: readonly Report[]): string[] {
  if (reports.length === 0) return ['There are no workers. See `envhop worker --help`.'];
  return process.stdout.isTTY ? tableForPerson(reports) : tableForScript(reports);
}

const CELLS = {
  PROFILE: (row) => row.profile,
  EPIC: (row) => row.epic,
  BRANCH: (row) => row.branch,
  RUNNER: (row) => row.runner,
  WHERE: (row) => row.target ?? row.environment ?? '',
  TURN: (row) => row.turn.replace(/ since .*/, ''),
  STATE: (row) => row.state,
  TIME: (row) => timeOf(row) ?? '-',
  FILES: (row) => String(row.files?.length ?? '-'),
} satisfies Record<string, (row: Report) => string>;

const columnsOf = (reports: readonly Report[], names: (keyof typeof CELLS)[], lastOf: (row: Report) => string) =>
  formatColumns([[...names, 'LAST'], ...reports.map((row) => [...names.map((name) => CELLS[name](row)), lastOf(row)])]);

function tableForPerson(reports: readonly Report[]): string[] {
  const table = columnsOf(reports, ['PROFILE', 'EPIC', 'STATE', 'TIME', 'FILES', 'RUNNER', 'WHERE'], (row) => row.last);
  const notes = reports.flatMap((report) =>
    notesOf(report).map((note) => visibleLine(`${report.profile}: ${note}`, 1000)),
  );
  return [
    ...table.map((line) => visibleLine(line, process.stdout.columns || undefined)),
    ...(notes.length > 0 ? ['', ...notes] : []),
  ];
}

/** Scripts count on the first six columns, and on one line for each worker. */
const tableForScript = (reports: readonly Report[]): string[] =>
  columnsOf(reports, ['PROFILE', 'EPIC', 'BRANCH', 'RUNNER', 'WHERE', 'TURN', 'STATE', 'TIME', 'FILES'], (row) =>
    [...notesOf(row).map((note) => `(${visibleLine(note, 1000)})`), visibleLine(row.last, 120)].join(' '),
  );

const notesOf = (report: Report): string[] => [
  ...(report.reason ? [report.reason] : []),
  ...questionsOf(report),
  ...overlapsOf(report),
];

const overlapsOf = ({ overlaps }: Report): string[] =>
  overlaps.map(({ profile, files }) => `overlap: ${profile} also changes ${listOf(files)}`);
