import { count } from '../../base/text.ts';
import { visibleLine } from '../../base/visible.ts';
import { leftWork } from '../../leases/pull.ts';
import { type ArtifactReport, fetchArtifacts } from '../../workspace/artifacts/fetch.ts';
import { parseArtifactPattern } from '../../workspace/artifacts/patterns.ts';
import { changeLines, problemLines, problemsOf, transfersOf } from '../../workspace/summary.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import { sayWaiting } from '../workspace/run-sync.ts';
import type { RunContext } from './context.ts';
import type { RunRecord } from './records.ts';
import type { RunLink } from './run-link.ts';

const LISTED_FILES = 10;

export interface Homecoming {
  /** How many files came by the pull, and how many artifacts there are. */
  readonly changes: number;
  readonly artifacts: number;
  /** What is still only in the copy, in a few words. */
  readonly problem: string | undefined;
  readonly lacksArtifacts: boolean;
  readonly hasUnmatched: boolean;
}

/** Pulls a run's changes, fetches its artifacts, and says what came. */
export async function bringHome(
  { say, onProgress, confirmHeld }: Pick<RunContext, 'say' | 'onProgress' | 'confirmHeld'>,
  link: RunLink,
  workspace: Workspace,
  { id, started, copy: folder, subfolder, artifacts, apart }: RunRecord,
): Promise<Homecoming> {
  const patterns = artifacts.map((text) => parseArtifactPattern(text, subfolder));
  const shared = { signal: link.signal, onProgress, confirmHeld, ...(apart === undefined && { onWait: sayWaiting() }) };
  // Each target has its own of these, which would meet in the project as conflicts.
  const leaves = (path: string) => apart !== undefined && patterns.some(({ matches }) => matches(path));
  const pulled = await link.retry((machine) => workspace.sync(machine, { ...shared, pull: true, leaves }));
  const transfers = transfersOf(pulled, { limit: LISTED_FILES });
  for (const text of [transfers.join('\n'), ...pulled.notes, problemsOf(pulled).join('\n')]) if (text) say(text);

  const request = { ...shared, workspace, folder, patterns, apart, pulled };
  const run = { id, startedAt: Date.parse(started) };
  const fetched =
    patterns.length > 0 ? await link.retry((machine) => fetchArtifacts({ ...request, machine, run })) : undefined;
  for (const text of fetched ? linesOf(fetched, pulled.target) : []) say(text);

  const lacksArtifacts = Boolean(fetched?.problems.length);
  const lacksChanges = leftWork(pulled) || pulled.refusal !== undefined;
  return {
    changes: pulled.cameHome.length,
    artifacts: fetched?.count ?? 0,
    problem: lacksChanges ? 'changes not home' : lacksArtifacts ? 'artifacts not home' : undefined,
    lacksArtifacts,
    hasUnmatched: Boolean(fetched?.unmatched.length),
  };
}

function linesOf({ cameHome, renamed, problems, unmatched }: ArtifactReport, target: string): string[] {
  const artifacts = count(cameHome.length, 'artifact');
  const replaces = cameHome.some(({ change }) => change === 'changed');
  const heading = `${artifacts} came home from ${target}${replaces ? '; envhop undo puts back what was here' : ''}`;
  const savedHere = renamed.map(({ path, to }) => ({
    path,
    reason: `it changed during the run, so the artifact is ${to}`,
  }));
  return [
    cameHome.length > 0 ? [heading, ...changeLines(cameHome, LISTED_FILES)] : [],
    problemLines('Kept yours', savedHere),
    problemLines('Not home', problems),
    ...unmatched.map((text) => [`No file in ${target} matches the artifact ${visibleLine(text)}`]),
  ].flatMap((lines) => lines.join('\n') || []);
}
