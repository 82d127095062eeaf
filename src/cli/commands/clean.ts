import { join } from 'node:path';
import { EnvhopError } from '../../base/error.ts';
import { stateFolder } from '../../base/folders.ts';
import { tailOf } from '../../base/reader.ts';
import { lastLine } from '../../base/text.ts';
import { visibleLine } from '../../base/visible.ts';
import { resolveTarget } from '../../hops/names.ts';
import { isLocal, LOCAL } from '../../hops/target.ts';
import type { Machine } from '../../machine/machine.ts';
import { findRuns } from '../../threads/control-client.ts';
import { CLEAN } from '../clean/script.ts';
import type { Command } from '../command.ts';
import { enter } from '../enter.ts';
import { withMachines } from '../linking.ts';
import { printJson } from '../print.ts';
import { formatBytes } from '../progress-bar.ts';
import { refuseUnquotedTarget } from '../redirect.ts';

export function declare(command: Command): void {
  command
    .description(
      'Removes the runtimes that envhop copied into a target, scratch folders that a killed link left, and the output ' +
        'of jobs that ended over a day ago. Without a target, it cleans this machine. What is in use stays, and so do ' +
        'your grants, log, threads and settings.',
    )
    .argument('[target]')
    .option('--dry-run', 'Only say what would go')
    .option('--json', 'Print an array of {path, bytes, state}')
    .examples('envhop clean ssh:box', 'envhop clean --dry-run ssh:box+docker:app')
    .runs(run);
}

const WORDS = new Map([
  ['removed', 'Removed'],
  ['unused', 'Would remove'],
  ['in-use', 'Kept, in use:'],
  ['shared', 'Kept, since other machines may be using its disk:'],
  ['failed', 'Could not remove'],
]);

const MAX_FOLDERS = 10_000;
const MAX_RECORD = 8192;

async function run(id: string | undefined, options: { dryRun?: true; json?: true }): Promise<number> {
  refuseUnquotedTarget();
  const target = resolveTarget(id ?? LOCAL.id);
  const folders = await withMachines(async (machines) => clean(await enter(machines, target), options.dryRun ?? false));

  if (options.json) printJson(folders);
  else if (folders.length === 0) console.log(`There is nothing to clean in ${target.id}.`);
  else
    for (const { state, path, bytes } of folders)
      console.log(`${WORDS.get(state)} ${visibleLine(path)} (${formatBytes(bytes)})`);
  return folders.some(({ state }) => state === 'failed') ? 1 : 0;
}

async function clean(machine: Machine, dryRun: boolean) {
  // A running envhop may be sending a runtime that it downloaded.
  const idle = isLocal(machine.target) && (await findRuns(() => {})).length === 0;
  const stream = await machine.link.stream(CLEAN, [
    dryRun ? 'list' : 'remove',
    idle ? join(stateFolder(), 'runtimes') : '',
  ]);
  const words = tailOf(stream.stderr);
  const folders = [];
  for (let count = 0; count < MAX_FOLDERS; count++) {
    const record = await stream.stdout.until('\0', MAX_RECORD).catch(() => undefined);
    if (!record) break;
    const [, state = '', kilobytes, path = ''] = /^(\S+) (\d+) (.*)$/s.exec(record.toString()) ?? [];
    if (WORDS.has(state)) folders.push({ path, bytes: Number(kilobytes) * 1024, state });
  }
  void tailOf(stream.stdout.rest());
  if ((await stream.status) !== 0)
    throw new EnvhopError(`Cannot clean ${machine.target.id}: ${lastLine(await words)}.`);
  return folders;
}
