import { plainLine } from '../../base/text.ts';
import { listContainers, sandboxTarget } from '../../sandbox/container.ts';
import { listStores } from '../../sandbox/store.ts';
import { printColumns } from '../columns.ts';
import { parseFlags, UsageError } from '../usage.ts';
import { ON, onHost } from './on-host.ts';

export async function listSandboxes(args: string[]): Promise<number> {
  const { values, positionals } = parseFlags('sandbox', args, { ...ON, json: { type: 'boolean' } });
  if (positionals.length > 0) throw new UsageError('Write it as: envhop sandbox ls [--on TARGET] [--json]');
  const rows = await onHost(values.on, async (host) => {
    const [stores, containers] = await Promise.all([listStores(host), listContainers(host)]);
    return stores.map(({ name, path, recipe }) => ({
      name,
      state: containers.find((container) => container.store === path)?.state ?? 'removed',
      target: sandboxTarget(host.machine.target, name).id,
      image: recipe.image ?? null,
      workspace: recipe.workspace ?? null,
      store: path,
    }));
  });
  if (values.json) console.log(JSON.stringify(rows, null, 2));
  else if (rows.length === 0) console.log('There are no sandboxes. See `envhop sandbox --help`.');
  else {
    const cells = rows.map((row) =>
      [row.name, row.state, row.image, row.workspace].map((text) => plainLine(text ?? '-')),
    );
    printColumns([['NAME', 'STATE', 'IMAGE', 'WORKSPACE'], ...cells]);
  }
  return 0;
}
