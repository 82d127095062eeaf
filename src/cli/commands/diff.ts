import { inertText } from '../../base/text.ts';
import { findProject } from '../../workspace/project.ts';
import type { PulledFile } from '../../workspace/pulls.ts';
import { problemsOf } from '../../workspace/summary.ts';
import { unifiedDiff } from '../../workspace/unified-diff.ts';
import { colors } from '../colors.ts';
import type { Command } from '../command.ts';
import { warn } from '../print.ts';
import { findCopy } from '../workspace/find-copy.ts';
import { runSync } from '../workspace/run-sync.ts';

export function declare(command: Command): void {
  command
    .description(
      'Shows what a pull would change, held files included, as a unified diff. Conflicts are only named, unless ' +
        'you ask for them.',
    )
    .usage('[options] [target[:path]]')
    .argument('[location]')
    .option('--conflicts', "Show each conflict, from this machine's version to the copy's, and nothing else")
    .examples('envhop diff', 'envhop diff ssh:box --conflicts')
    .runs(diff);
}

function diff(location: string | undefined, options: { conflicts?: true }): Promise<number> {
  const project = findProject(process.cwd());
  const onPreview = (files: readonly PulledFile[]) => {
    for (const file of files.toSorted((a, b) => (a.path < b.path ? -1 : 1))) {
      const bytes = Buffer.from(unifiedDiff(project.root, file), 'latin1');
      process.stdout.write(process.stdout.isTTY ? coloured(inertText(bytes.toString())) : bytes);
    }
  };
  const request = { pull: true, dryRun: true, onPreview, previewsConflicts: options.conflicts };
  return runSync(project, findCopy(project, location), request, (report) => {
    for (const line of [...report.notes, ...problemsOf(report, Infinity)]) warn(line);
    return report.refusal ? 1 : 0;
  });
}

const LINE_COLORS = new Map(Object.entries({ '@': colors.cyan, '+': colors.green, '-': colors.red }));

function coloured(text: string): string {
  const [header = '', ...hunks] = text.split(/^(?=@@)/m);
  const paint = (line: string) => LINE_COLORS.get(line.charAt(0))?.(line) ?? line;
  return header.replace(/.+/g, (line) => colors.bold(line)) + hunks.join('').replace(/.+/g, paint);
}
