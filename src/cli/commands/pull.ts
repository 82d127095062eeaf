import { realpathSync } from 'node:fs';
import { refuseAgent } from '../../policy/agent.ts';
import { findProject, pathInProject } from '../../workspace/project.ts';
import { type Command, repeatable } from '../command.ts';
import { findCopy } from '../workspace/find-copy.ts';
import { runSync, showReport } from '../workspace/run-sync.ts';

interface Options {
  readonly dryRun?: true;
  readonly force?: true;
  readonly json?: true;
  readonly ours?: string[];
  readonly theirs?: string[];
}

export function declare(command: Command): void {
  command
    .description(
      "Brings the changes made in the project's copy home. Changes to different lines merge. After a conflict both " +
        'versions stay as they are. It exits with 1 if anything could not come home.',
    )
    .usage('[options] [target[:path]]')
    .argument('[location]')
    .option('-n, --dry-run', 'List what would come home, and change nothing')
    .option('--force', 'Take held files without asking, and any number of deletions')
    .option('--ours <path>', "Settle a conflict with this machine's version, on both sides; repeatable", repeatable)
    .option('--theirs <path>', "Settle a conflict with the copy's version; repeatable", repeatable)
    .option(
      '--json',
      'Print {target, folder, isNew, sent, cameHome, commits, leftCommits, waiting, conflicts, held, notes, refusal}',
    )
    .examples('envhop pull', 'envhop pull ssh:box --theirs src/app.py')
    .runs(pull);
}

function pull(location: string | undefined, options: Options): Promise<number> {
  const { dryRun, force } = options;
  if (force) refuseAgent('envhop pull --force');
  const project = findProject(process.cwd());
  const inProject = (path: string) => pathInProject(project, path, realpathSync(process.cwd()));
  const [ours, theirs] = [options.ours?.map(inProject), options.theirs?.map(inProject)];
  return runSync(project, findCopy(project, location), { pull: true, dryRun, force, ours, theirs }, (report) => {
    const code = showReport(report, options, `Nothing ${dryRun ? 'would come' : 'came'} home from ${report.target}`);
    return report.held.length > 0 ? 1 : code;
  });
}
