// What the person, the model and the log are told about a workspace.
import { formatBytes } from '../../base/text.ts';
import { visibleLine } from '../../base/visible.ts';
import type { Progress } from '../../machine/copy.ts';
import type { Project } from '../../workspace/project.ts';
import type { SyncReport } from '../../workspace/report.ts';
import { filesOf, problemsOf, summaryOf } from '../../workspace/summary.ts';
import type { Display } from '../agent.ts';
import { listed } from './include.ts';

/** Most syncs are over before this, and show no progress. */
const QUIET_MS = 1000;
const REDRAW_MS = 250;

/** Follows the question that lets a thread into a target. */
export function whatIsSent({ root }: Project, size: { files: number; bytes: number }, include: readonly string[]) {
  const ignored = include.length > 0 ? `, except ${visibleLine(listed(include), 200)}` : '';
  const sent = `${visibleLine(root)} (${filesOf(size.files)}, ${formatBytes(size.bytes)})`;
  return `This sends the project ${sent}, and changes made there come home. Ignored files stay here${ignored}.`;
}

export const conflictsOf = (report: SyncReport): string =>
  problemsOf({ ...report, held: [], refusal: undefined }).join('\n');

export const holdsOf = (report: SyncReport): string => problemsOf({ ...report, conflicts: [] }).join('\n');

/** Messages for the person. `event` is what this sync did, and `lasting` may be just as true of the next. */
export function summaryFor(report: SyncReport, isReadOnly: boolean): { event: string[]; lasting: string[] } {
  const problems = [conflictsOf(report), holdsOf(report)].filter(Boolean);
  const notes = report.notes.map((note) => visibleLine(note));
  return {
    event: summaryOf({ ...report, conflicts: [], held: [], refusal: undefined, notes: [] }),
    lasting: [...notes, ...problems, ...(isReadOnly ? waitingLines(report) : [])],
  };
}

export function waitingLines({ waiting, target }: SyncReport): string[] {
  if (waiting === 0) return [];
  const changes = waiting === 1 ? '1 change waits' : `${waiting} changes wait`;
  return [`${changes} in ${target}, since nothing comes home in a read-only or plan mode. Run \`envhop pull\`.`];
}

export function logLine({ sent, cameHome, conflicts, held, refusal }: SyncReport): string {
  const counts = { sent, 'came home': cameHome, 'in conflict': conflicts, held };
  const parts = Object.entries(counts).flatMap(([what, { length }]) =>
    length > 0 ? `${filesOf(length)} ${what}` : [],
  );
  return [parts.join(', ') || 'no changes', refusal].filter(Boolean).join('. ');
}

/** Shows a sync once it turns out to be slow. */
export function progressOn(display: Display) {
  let text = 'syncing the project';
  let isShown = false;
  const started = performance.now();
  const timer = setInterval(() => {
    isShown = performance.now() - started >= QUIET_MS;
    if (isShown) display.show(text);
  }, REDRAW_MS).unref();
  return {
    onProgress({ bytes, totalBytes }: Progress) {
      const share = totalBytes && `${Math.min(99, Math.floor((bytes / totalBytes) * 100))}% of `;
      text = `syncing the project: ${totalBytes ? share + formatBytes(totalBytes) : `${Math.round(bytes / 1e6)} MB`}`;
    },
    onWait() {
      text = 'waiting for another sync of the project';
    },
    end() {
      clearInterval(timer);
      if (isShown) display.end();
    },
  };
}
