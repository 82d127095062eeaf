import { enter } from '../../actions/enter.ts';
import { quote } from '../../base/quote.ts';
import { count, plainLine } from '../../base/text.ts';
import { splitLocation } from '../../hops/location.ts';
import { resolveTarget } from '../../hops/names.ts';
import { isLocal, type Target } from '../../hops/target.ts';
import type { Machines } from '../../machine/machines.ts';
import { type Host, openHost } from '../../sandbox/host.ts';
import { importState, type Source } from '../../sandbox/import.ts';
import { parseSandboxName, type SandboxName } from '../../sandbox/name.ts';
import { requireStore } from '../../sandbox/store.ts';
import { warn } from '../print.ts';
import { UsageError } from '../usage.ts';
import { onHost } from './on-host.ts';

interface Options {
  readonly on: string;
  readonly from?: string;
}

export async function importIntoSandbox(text: string, folder: string | undefined, { on, from }: Options) {
  const name = parseSandboxName(text);
  const place = parseSource(folder, from);
  return onHost(on, async (host, machines) => {
    const source = await findSource(machines, host, name, place);
    const { added, extended, present, diverged, image } = await importState(host, name, source);
    const parts = [
      `Imported ${count(added, 'conversation')} into ${name}`,
      extended > 0 && `brought ${extended} up to date`,
      present > 0 && `${present} ${present === 1 ? 'was' : 'were'} there already`,
    ];
    console.log(`${parts.filter(Boolean).join('; ')}.`);
    for (const path of diverged) warn(`${path} went on in both places. Each keeps its own.`);
    if (image) {
      const where = isLocal(host.machine.target) ? [] : ['--on', host.machine.target.id];
      const resume = quote('envhop', 'sandbox', 'resume', name, ...where, '--workspace', 'DIR');
      console.log(`Its image is ${plainLine(image)}, as there. To go on: ${resume}`);
    }
    return 0;
  });
}

interface Place {
  /** By default the sandbox's own host. */
  readonly target: Target | undefined;
  /** By default the store of the same name. */
  readonly path: string | undefined;
}

function parseSource(folder: string | undefined, from: string | undefined): Place {
  if (from !== undefined) return { target: resolveTarget(from), path: folder };
  if (folder !== undefined) return splitLocation(folder);
  throw new UsageError('Name a folder, such as ~/.codex, or the machine that has this sandbox: --from TARGET.');
}

async function findSource(machines: Machines, host: Host, name: SandboxName, { target, path }: Place): Promise<Source> {
  const machine = target ? await enter(machines, target) : host.machine;
  if (path !== undefined) return { machine, folder: path };
  const store = await requireStore(await openHost(machine), name);
  return { machine, folder: store.path, image: store.recipe.image };
}
