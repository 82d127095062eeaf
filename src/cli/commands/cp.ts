import { existsSync } from 'node:fs';
import { Option } from 'commander';
import { plainLine } from '../../base/text.ts';
import { visibleLine } from '../../base/visible.ts';
import { splitLocation } from '../../hops/location.ts';
import { isLocal, LOCAL, type Target } from '../../hops/target.ts';
import { type Copied, copy, type Location } from '../../tools/copy/copy.ts';
import type { Command } from '../command.ts';
import { enter } from '../enter.ts';
import { withMachines } from '../linking.ts';
import { printJson, warn } from '../print.ts';
import { formatBytes, progressBar } from '../progress-bar.ts';
import { refuseUnquotedTarget } from '../redirect.ts';
import { handlingSignals } from '../signals.ts';
import { UsageError } from '../usage.ts';

export function declare(command: Command): void {
  command
    .description(
      'Copies files or folders, with their modes. Each side is a path here or TARGET:PATH. A source goes into the ' +
        'destination if that is a folder, and otherwise takes its name. Nothing changes until all has arrived.',
    )
    .usage('[options] <source...> <destination>')
    .argument('<location...>')
    .option('-q, --quiet', 'Show no progress')
    .option('--json', 'Print an array of {target, path, files, bytes, skipped}')
    // Folders need no flag, but people type it out of habit.
    .addOption(new Option('-r, --recursive').hideHelp())
    .examples(
      'envhop cp model.bin ssh:box:/data',
      'envhop cp ssh:box+docker:app:/var/log/app .',
      'envhop cp ssh:old:~/site/. k8s:shop/web-0:/srv      what is in site, from one target to another',
    )
    .runs(run);
}

interface Side {
  readonly target: Target;
  readonly path: string;
}

async function run(locations: string[], options: { quiet?: true; json?: true }): Promise<number> {
  refuseUnquotedTarget();
  const sources = locations.map(parseSide);
  const destination = sources.pop();
  if (!destination || sources.length === 0) throw new UsageError('Write it as: envhop cp SOURCE DESTINATION');
  const several = sources.length > 1;
  const oneStream = !several && [...sources, destination].some(({ target }) => isLocal(target));
  const shows = process.stderr.isTTY && !options.quiet;

  const results = await withMachines(
    async (machines) => {
      const locate = async ({ target, path }: Side) => ({ machine: await enter(machines, target), path });
      // Several sources can only go into a folder.
      const to = await locate({ ...destination, path: destination.path + (several ? '/.' : '') });
      const copies = [];
      for (const from of await Promise.all(sources.map(locate))) copies.push(await copyOne(from, to, shows));
      return copies.map((copied) => ({ target: destination.target.id, ...copied }));
    },
    { oneStream },
  );
  if (options.json) printJson(results);
  return 0;
}

function parseSide(text: string): Side {
  if (text === '') throw new UsageError('A path cannot be empty.');
  const { target, path } = splitLocation(text);
  if (!target && /^[\w.@-]+:/.test(text) && !existsSync(text)) {
    const shown = plainLine(text, 120);
    throw new UsageError(`"${shown}" names no target. Write ssh:${shown} for a host, or ./${shown} for a file here.`);
  }
  return { target: target ?? LOCAL, path };
}

async function copyOne(from: Location, to: Location, shows: boolean): Promise<Copied> {
  const bar = shows ? progressBar() : undefined;
  const stop = new AbortController();
  const copying = () => copy(from, to, { signal: stop.signal, onProgress: bar?.show });
  const copied = await handlingSignals(() => stop.abort(), copying).finally(bar?.clear);
  for (const name of copied.skipped) warn(`Left out ${name}, which is a device or a pipe.`);
  const amount = `${copied.files} ${copied.files === 1 ? 'file' : 'files'}, ${formatBytes(copied.bytes)}`;
  if (shows) console.error(`Copied ${amount}, to ${to.machine.target.id}:${visibleLine(copied.path)}`);
  return copied;
}
