import { existsSync } from 'node:fs';
import { visibleLine } from '../../base/visible.ts';
import type { Worker } from './worker.ts';

const MAX_NAME = 300;

export function statusOf(worker: Worker) {
  const { profile, epic, record } = worker;
  const holder = worker.lock.holder();
  const idle = worker.isStarted ? 'idle' : 'not started';
  const exitCode = Number(worker.get('status') || Number.NaN);
  return {
    profile,
    epic: visibleLine(epic, MAX_NAME),
    branch: visibleLine(record.cloud?.tasks[epic]?.branch ?? worker.branch, MAX_NAME),
    turn: holder?.isAlive ? `in a turn since ${holder.since} (pid ${holder.pid})` : idle,
    last: worker.log.lastLine(),
    runner: record.runner,
    target: record.cloud ? null : (record.remote?.target ?? 'local'),
    worktree: record.cloud ? null : (record.remote?.worktree ?? worker.localFolder),
    environment: record.cloud?.environment ?? null,
    task: record.cloud?.tasks[epic] ?? null,
    session: worker.get('session-id') ?? null,
    exitCode: Number.isNaN(exitCode) ? null : exitCode,
    problem: holder?.isAlive ? null : problemOf(worker, holder !== undefined, exitCode),
  };
}

export type Status = ReturnType<typeof statusOf>;

function problemOf(worker: Worker, hasDeadHolder: boolean, exitCode: number): string | null {
  if (worker.isLocal && !existsSync(worker.localFolder)) return 'its worktree is gone';
  if (hasDeadHolder) return 'its last turn was killed';
  if (exitCode > 128) return 'its last turn was stopped';
  return exitCode > 0 ? `its last turn failed with exit ${exitCode}` : null;
}
