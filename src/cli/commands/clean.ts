import { enter } from '../../actions/enter.ts';
import { downloadsFolder, downloadsInUse } from '../../agents/codex/install/downloads.ts';
import { formatBytes } from '../../base/text.ts';
import { visibleLine } from '../../base/visible.ts';
import { resolveTarget } from '../../hops/names.ts';
import { isLocal, LOCAL } from '../../hops/target.ts';
import { type CleanedPath, clean } from '../../machine/clean.ts';
import type { Command } from '../command.ts';
import { withMachines } from '../linking.ts';
import { printJson } from '../print.ts';
import { refuseUnquotedTarget } from '../redirect.ts';

export function declare(command: Command): void {
  command
    .description(
      'Removes the runtimes that envhop copied into a target, scratch folders that a killed link left, and the output ' +
        'of jobs that ended over a day ago. It finishes or undoes file changes that were interrupted. Without a target, ' +
        'it cleans this machine. What is in use stays, and so do your grants, log, threads and settings.',
    )
    .argument('[target]')
    .option('--dry-run', 'Only say what would go')
    .option('--json', 'Print an array of {path, bytes, state}')
    .examples('envhop clean ssh:box', 'envhop clean --dry-run ssh:box+docker:app')
    .runs(run);
}

const WORDS: Record<CleanedPath['state'], string> = {
  removed: 'Removed',
  unused: 'Would remove',
  'in-use': 'Kept, in use:',
  shared: 'Kept, since other machines may be using its disk:',
  failed: 'Could not remove',
};

async function run(id: string | undefined, options: { dryRun?: true; json?: true }): Promise<number> {
  refuseUnquotedTarget();
  const target = resolveTarget(id ?? LOCAL.id);
  const folders = await withMachines(async (machines) => {
    const machine = await enter(machines, target);
    const downloads = isLocal(target) ? { folder: downloadsFolder(), inUse: downloadsInUse() } : undefined;
    return clean(machine, { remove: !options.dryRun, downloads });
  });

  if (options.json) printJson(folders);
  else if (folders.length === 0) console.log(`There is nothing to clean in ${target.id}.`);
  else
    for (const { state, path, bytes } of folders)
      console.log(`${WORDS[state]} ${visibleLine(path)} (${formatBytes(bytes)})`);
  return folders.some(({ state }) => state === 'failed') ? 1 : 0;
}
