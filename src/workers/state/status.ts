import { existsSync } from 'node:fs';
import { visibleLine } from '../../base/visible.ts';
import { parseReadyLine } from '../formats/ready-line.ts';
import type { CloudState } from './cloud-state.ts';
import { type Progress, readProgress, readWork, timeOfLanding } from './progress.ts';
import type { Worker } from './worker.ts';

const MAX_NAME = 300;

export type State = 'working' | 'ready' | 'blocked' | 'refused' | 'landed' | 'failed' | 'idle';

interface Standing {
  readonly state: State;
  readonly reason?: string | undefined;
}

/** Reads only files on this machine. */
export function statusOf(worker: Worker, cloud?: CloudState) {
  // First, since a turn writes all else before it lets go.
  const holder = worker.lock.holder();
  const { profile, epic, record } = worker;
  const idle = worker.isStarted ? 'idle' : 'not started';
  const exitCode = Number(worker.get('status') || Number.NaN);
  const problem = holder?.isAlive ? null : problemOf(worker, holder !== undefined, exitCode);
  const progress = readProgress(worker);
  const work = cloud?.work ?? (progress && readWork(worker, progress));
  const { state, reason }: Standing = holder?.isAlive ? { state: 'working' } : standingOf(progress, problem, cloud);
  const judged = progress?.landing && timeOfLanding(worker, progress.landing);
  const since = holder ? new Date(holder.since) : (judged ?? worker.timeOf('status'));
  const task = record.cloud?.tasks[epic];
  return {
    profile,
    epic: visibleLine(epic, MAX_NAME),
    branch: visibleLine(task?.branch ?? worker.branch, MAX_NAME),
    turn: holder?.isAlive ? `in a turn since ${holder.since} (pid ${holder.pid})` : idle,
    last: worker.log.lastLine(),
    runner: record.runner,
    target: record.cloud ? null : (record.remote?.target ?? 'local'),
    worktree: record.cloud ? null : (record.remote?.worktree ?? worker.localFolder),
    environment: record.cloud?.environment ?? null,
    task: task ? { ...task, ...(cloud && { state: cloud.task }) } : null,
    session: worker.get('session-id') ?? null,
    exitCode: Number.isNaN(exitCode) ? null : exitCode,
    problem,
    state,
    reason: reason ?? null,
    since: since?.toJSON() ?? null,
    isBriefed: progress !== undefined,
    line: progress?.line ?? null,
    files: work?.files ?? null,
    questions: work?.questions ?? [],
    model: record.model ?? null,
    base: record.base ?? null,
    allow: record.allow ?? [],
    refusedCommand: worker.get('refused') || null,
  };
}

export type Status = ReturnType<typeof statusOf>;

function problemOf(worker: Worker, hasDeadHolder: boolean, exitCode: number): string | null {
  if (worker.isLocal && !existsSync(worker.localFolder)) return 'its worktree is gone';
  if (hasDeadHolder) return 'its last turn was killed';
  if (exitCode > 128) return 'its last turn was stopped';
  return exitCode > 0 ? `its last turn failed with exit ${exitCode}` : null;
}

function standingOf(progress: Progress | undefined, problem: string | null, cloud: CloudState | undefined): Standing {
  const { landing, line, epic = '' } = progress ?? {};
  if (landing) {
    const reasons = landing.reasons.map(({ code, message }) => `${code}: ${message}`);
    return { state: landing.status, reason: reasons.join(' ') || undefined };
  }
  if (cloud) return { state: cloud.state };
  if (problem) return { state: 'failed', reason: problem };
  if (!line) return { state: 'idle', reason: progress && 'envhop has seen no READY or BLOCKED line' };
  const blocked = /^EPIC +\S+ +BLOCKED\b:? *(.*)/.exec(line);
  if (blocked) return { state: 'blocked', reason: blocked[1] || undefined };
  const ready = parseReadyLine(line, epic);
  return 'problem' in ready ? { state: 'idle', reason: ready.problem } : { state: 'ready' };
}

export interface Overlap {
  readonly profile: string;
  readonly files: readonly string[];
}

/** The files that it and another worker have both changed, in epics that have not landed. */
export function overlapsOf(one: Status, all: readonly Status[]): Overlap[] {
  const unlanded = ({ state, files }: Status) => (state === 'landed' ? [] : (files ?? []));
  const own = new Set(unlanded(one));
  return all
    .filter(({ profile }) => profile !== one.profile)
    .map((other) => ({ profile: other.profile, files: unlanded(other).filter((path) => own.has(path)) }))
    .filter(({ files }) => files.length > 0);
}
