import { existsSync } from 'node:fs';
import { plainLine } from '../../base/text.ts';
import { splitLocation } from '../../hops/location.ts';
import { isLocal, LOCAL, type Target } from '../../hops/target.ts';
import { type Copied, copy, type Location } from '../../tools/copy/copy.ts';
import { enter } from '../enter.ts';
import { withMachines } from '../linking.ts';
import { formatBytes, progressBar } from '../progress-bar.ts';
import { refuseUnquotedTarget } from '../redirect.ts';
import { handlingSignals } from '../signals.ts';
import { parseFlags, UsageError } from '../usage.ts';

export const HELP = `Usage: envhop cp [--quiet] [--json] SOURCE... DESTINATION

Copies files or folders, with their modes. Each side is a path here or TARGET:PATH.
A source goes into the destination if that is a folder, and otherwise takes its name. Nothing changes until all has arrived.

  --quiet   Show no progress
  --json    Print an array of {target, path, files, bytes, skipped}

  envhop cp model.bin ssh:box:/data
  envhop cp ssh:box+docker:app:/var/log/app .
  envhop cp ssh:old:~/site/. k8s:shop/web-0:/srv      what is in site, from one target to another`;

const FLAGS = {
  quiet: { type: 'boolean', short: 'q' },
  json: { type: 'boolean' },
  // Folders need no flag, but fingers type it.
  recursive: { type: 'boolean', short: 'r' },
} as const;

interface Side {
  readonly target: Target;
  readonly path: string;
}

export async function run(args: string[]): Promise<number> {
  const { values, positionals } = parseFlags('cp', args, FLAGS);
  refuseUnquotedTarget();
  const sources = positionals.map(parseSide);
  const destination = sources.pop();
  if (!destination || sources.length === 0) throw new UsageError('Write it as: envhop cp SOURCE DESTINATION');
  const several = sources.length > 1;
  const oneStream = !several && [...sources, destination].some(({ target }) => isLocal(target));
  const shows = process.stderr.isTTY && !values.quiet;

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
  if (values.json) console.log(JSON.stringify(results, null, 2));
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
  for (const name of copied.skipped) console.error(`envhop: Left out ${name}, which is a device or a pipe.`);
  const amount = `${copied.files} ${copied.files === 1 ? 'file' : 'files'}, ${formatBytes(copied.bytes)}`;
  if (shows) console.error(`Copied ${amount}, to ${to.machine.target.id}:${plainLine(copied.path)}`);
  return copied;
}
