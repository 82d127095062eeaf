import { visibleLine } from '../../base/visible.ts';
import { findProject } from '../../workspace/project.ts';
import { changeLines, filesOf, problemLines } from '../../workspace/summary.ts';
import { undoLastPull } from '../../workspace/undo.ts';
import type { Command } from '../command.ts';
import { printJson, warn } from '../print.ts';
import { sayWaiting } from '../workspace/run-sync.ts';

export function declare(command: Command): void {
  command
    .description(
      'Puts back what the last pull changed in this project, and leaves a file that was edited since. ' +
        'The changes stay in the copy. Run it again for the pull before, up to 20.',
    )
    .option('--keep-edited', 'Give up on the files that were edited since, so that earlier pulls can be undone')
    .option('--json', 'Print {target, restored, refused, branches, refusal}')
    .runs(undo);
}

async function undo({ json, keepEdited }: { json?: true; keepEdited?: true }): Promise<number> {
  const report = await undoLastPull(findProject(process.cwd()), { keepEdited, onWait: sayWaiting() });
  const { target, restored, refused, branches, refusal } = report;
  const hasFailed = (refused.length > 0 || refusal !== undefined) && !keepEdited;
  if (json) printJson(report);
  else {
    console.log(
      [`Put back ${filesOf(restored.length)} as before the pull from ${target}`, ...changeLines(restored)].join('\n'),
    );
    for (const branch of branches) console.log(`Put back the branch ${visibleLine(branch)}`);
    for (const line of [...problemLines('Not undone', refused, Infinity), ...(refusal ? [refusal] : [])]) warn(line);
    if (hasFailed) warn('Take those edits back and undo again, or keep them with: envhop undo --keep-edited');
  }
  return hasFailed ? 1 : 0;
}
