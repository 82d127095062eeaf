import { existsSync } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { EnvhopError } from '../base/error.ts';
import { undoBranchMove } from './commits/commits.ts';
import type { Problem } from './copies.ts';
import { CopyState } from './copy-state.ts';
import { settleLocalIntents } from './intents.ts';
import { LocalFiles } from './local-files.ts';
import { CHANGED_MEANWHILE, writeLocally } from './local-writes.ts';
import { inTurn } from './lock.ts';
import { copyFolder } from './open-copy.ts';
import { toText } from './paths.ts';
import type { Project } from './project.ts';
import { changeOf } from './pull.ts';
import { PullRecord } from './pulls.ts';
import type { FileChange } from './report.ts';
import { isSame } from './version.ts';

export interface UndoReport {
  /** Where the pull came from. */
  readonly target: string;
  readonly restored: readonly FileChange[];
  readonly refused: readonly Problem[];
  /** Those that are back where they were. */
  readonly branches: readonly string[];
  /** Why the branches are not. */
  readonly refusal?: string;
}

const EDITED = 'it was edited since';

/** Puts back what the last pull changed. What is refused stays on record for another try, unless `keepEdited`. */
export function undoLastPull(
  project: Project,
  options: { keepEdited?: boolean; onWait?(): void },
): Promise<UndoReport> {
  return inTurn(project, options, async () => {
    const record = PullRecord.last(project);
    if (!record) throw new EnvhopError('not-found', `There is no pull to undo in ${project.root}.`);
    const { target, copy = '', files, branch } = record.pull;
    const state =
      copy && existsSync(copyFolder(project, copy)) ? new CopyState(copy, copyFolder(project, copy)) : undefined;
    if (state) {
      settleLocalIntents(project.root, state);
      // With its old base back, a change is in the copy alone again, and the next pull brings it once more.
      for (const { path, before, base } of files.toReversed())
        state.intents.set(path, { side: 'here', result: before, base });
      state.save();
    }
    const whyNot = branch && (await undoBranchMove(project, copyFolder(project, copy), branch));
    const restored: FileChange[] = [];
    const refused = new Map<(typeof files)[number], string>();
    for (const [index, file] of files.toReversed().entries()) {
      const { path, before, after } = file;
      if (isSame(new LocalFiles(project.root).versionOf(path), before)) continue;
      const write = {
        path,
        before: after,
        after: before && { ...before, source: before.link ?? record.backupOf(file) },
      };
      const failure = isSame(new LocalFiles(project.root).versionOf(path), after)
        ? writeLocally(project.root, write)
        : EDITED;
      if (failure) refused.set(file, failure === CHANGED_MEANWHILE ? EDITED : failure);
      else restored.push(changeOf(write, false));
      // The lock has to be renewed meanwhile.
      if (index % 100 === 99) await nextTurn();
    }
    if (state) settleLocalIntents(project.root, state);
    state?.save();
    await record.save({
      files: options.keepEdited ? [] : files.filter((file) => refused.has(file)),
      branch: whyNot && !options.keepEdited ? branch : undefined,
    });
    const problems = [...refused].map(([{ path }, reason]) => ({ path: toText(path), reason }));
    const branches = branch && !whyNot ? branch.refs.map(({ ref }) => ref.replace(/^refs\/heads\//, '')) : [];
    return {
      target,
      restored: restored.reverse(),
      refused: problems.reverse(),
      branches: [...new Set(branches)],
      refusal: whyNot,
    };
  });
}
