import { existsSync } from 'node:fs';
import { Option } from 'commander';
import { enter, useOwnFiles } from '../../actions/enter.ts';
import { count, formatBytes, plainLine } from '../../base/text.ts';
import { splitLocation } from '../../hops/location.ts';
import { isLocal, LOCAL, type Target } from '../../hops/target.ts';
import { type Copied, type Location, shownLocation } from '../../machine/copy.ts';
import { copyAll } from '../../tools/copy.ts';
import type { Command } from '../command.ts';
import { withMachines } from '../linking.ts';
import { printJson, warn } from '../print.ts';
import { progressBar } from '../progress-bar.ts';
import { refuseUnquotedTarget } from '../redirect.ts';
import { exitOn, handlingSignals } from '../signals.ts';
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
    .option('--json', 'Print an array of {target, path, files, bytes, skipped, notes}')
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
  const oneStream = sources.length === 1 && [...sources, destination].some(({ target }) => isLocal(target));
  const crosses = !isLocal(destination.target) || sources.every(({ target }) => !isLocal(target));
  const shows = process.stderr.isTTY && !options.quiet;

  const results = await withMachines(
    async (machines) => {
      const machineFor = (target: Target) =>
        isLocal(target) && crosses ? useOwnFiles(machines) : enter(machines, target);
      const locate = async ({ target, path }: Side) => ({ machine: await machineFor(target), path });
      const to = await locate(destination);
      const copies = await copyShowing(await Promise.all(sources.map(locate)), to, shows);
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

async function copyShowing(sources: readonly Location[], to: Location, shows: boolean): Promise<Copied[]> {
  const bar = shows ? progressBar() : undefined;
  const say = (sentence: string) => {
    bar?.clear();
    warn(sentence);
  };
  const onCopied = ({ files, bytes, path, skipped, notes }: Copied) => {
    bar?.clear();
    for (const name of skipped) warn(`Left out ${name}, which is a device, a pipe or a socket.`);
    for (const note of notes) warn(note);
    if (shows)
      console.error(`Copied ${count(files, 'file')}, ${formatBytes(bytes)}, to ${shownLocation({ ...to, path })}`);
  };
  const stop = new AbortController();
  const options = { signal: stop.signal, onProgress: bar?.show, onWarning: say, onCopied };
  // A second signal is for a link that is frozen.
  const onSignal = (signal: NodeJS.Signals) => (stop.signal.aborted ? exitOn(signal) : stop.abort());
  const copies = await handlingSignals(onSignal, () => copyAll(sources, to, options)).finally(bar?.clear);
  if (stop.signal.aborted) warn('It was too late to cancel: everything had been sent, and the copy is complete.');
  return copies;
}
