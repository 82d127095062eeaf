import { createInterface } from 'node:readline/promises';
import { isatty } from 'node:tty';
import type { CopyPlace } from '../../actions/copies.ts';
import { syncCopy } from '../../actions/sync.ts';
import { traceDropped } from '../../base/trace.ts';
import type { Progress } from '../../machine/copy.ts';
import { isAgent } from '../../policy/agent.ts';
import type { Problem } from '../../workspace/copies.ts';
import type { Project } from '../../workspace/project.ts';
import type { SyncReport } from '../../workspace/report.ts';
import { problemLines, problemsOf, transfersOf } from '../../workspace/summary.ts';
import type { SyncRequest } from '../../workspace/sync-request.ts';
import { withMachines } from '../linking.ts';
import { printJson, warn } from '../print.ts';
import { progressBar } from '../progress-bar.ts';
import { refuseUnquotedTarget } from '../redirect.ts';
import { untilSignal } from '../signals.ts';

const REDRAW_MS = 100;

/** Syncs once, with progress on a terminal. `show` prints the report and returns the exit code. */
export function runSync(
  project: Project,
  place: CopyPlace,
  request: SyncRequest,
  show: (report: SyncReport) => number,
): Promise<number> {
  refuseUnquotedTarget();
  const bar = process.stderr.isTTY ? progressBar() : undefined;
  let drawnAt = performance.now();
  const onProgress = (progress: Progress) => {
    if (performance.now() - drawnAt < REDRAW_MS) return;
    drawnAt = performance.now();
    bar?.show(progress);
  };
  return untilSignal((signal) =>
    withMachines(async (machines) => {
      const confirmHeld = async (held: readonly Problem[]) => {
        bar?.clear();
        return askAboutHeld(held, signal);
      };
      const mayAsk = !isAgent() && isatty(0) && isatty(2);
      const onPreview: SyncRequest['onPreview'] = (files) => {
        bar?.clear();
        request.onPreview?.(files);
      };
      const extras = {
        signal,
        onWait: sayWaiting(),
        ...(bar && { onProgress, onPreview }),
        ...(mayAsk && { confirmHeld }),
      };
      const say = (message: string) => {
        bar?.clear();
        warn(message);
      };
      return show(await syncCopy(machines, project, place, { ...request, ...extras, say }).finally(bar?.clear));
    }),
  );
}

export function showReport(report: SyncReport, options: { json?: true; dryRun?: true }, nothing: string): number {
  const { json, dryRun } = options;
  if (json) printJson(report);
  else console.log(transfersOf(report, { dryRun, ...(dryRun && { limit: Infinity }) }).join('\n') || nothing);
  for (const line of json ? [] : [...report.notes, ...problemsOf(report, Infinity)]) warn(line);
  return report.refusal || report.conflicts.length > 0 ? 1 : 0;
}

export function sayWaiting(): () => void {
  let hasSaid = false;
  return () => {
    if (!hasSaid) warn('Waiting for another sync of this project.');
    hasSaid = true;
  };
}

export async function askAboutHeld(held: readonly Problem[], signal: AbortSignal): Promise<boolean> {
  console.error(problemLines('Held', held, Infinity).join('\n'));
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  try {
    return /^y(es)?$/i.test((await terminal.question('Let these come home? [y/N] ', { signal })).trim());
  } catch (error) {
    traceDropped('asking about held files', error);
    return false;
  } finally {
    terminal.close();
  }
}
