import { findProject } from '../../workspace/project.ts';
import type { Command } from '../command.ts';
import { parsePlace } from '../workspace/find-copy.ts';
import { runSync, showReport } from '../workspace/run-sync.ts';

export function declare(command: Command): void {
  command
    .description(
      'Makes a folder in a target a copy of the project around this folder, without its ignored files. ' +
        'Later pushes send only changes, and never overwrite what has changed there.',
    )
    .usage('[options] <target[:path]>')
    .argument('<location>')
    .option('-n, --dry-run', 'List what would be sent, and change nothing')
    .option('--json', 'Print {target, folder, isNew, sent, cameHome, waiting, conflicts, held, notes}')
    .examples('envhop push ssh:box', 'envhop push ssh:box+docker:app:/work')
    .runs(push);
}

function push(location: string, options: { dryRun?: true; json?: true }): Promise<number> {
  const place = parsePlace(location);
  return runSync(findProject(process.cwd()), place, { push: true, dryRun: options.dryRun }, (report) =>
    showReport(report, options, `Nothing to send to ${report.target}:${report.folder}`),
  );
}
