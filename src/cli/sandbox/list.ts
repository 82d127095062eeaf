import { listContainers, sandboxTarget } from '../../sandbox/container.ts';
import { listStores } from '../../sandbox/store.ts';
import { printColumns } from '../columns.ts';
import { printJson, warn } from '../print.ts';
import { onHost } from './on-host.ts';

export async function listSandboxes({ on, json }: { on: string; json?: true }): Promise<number> {
  const rows = await onHost(on, async (host) => {
    const [stores, containers] = await Promise.all([listStores(host, undefined, warn), listContainers(host)]);
    return stores.map(({ name, path, recipe }) => ({
      name,
      state: containers.find((container) => container.store === path)?.state ?? 'removed',
      target: sandboxTarget(host.machine.target, name).id,
      image: recipe.image ?? null,
      workspace: recipe.workspace ?? null,
      store: path,
    }));
  });
  if (json) printJson(rows);
  else if (rows.length === 0) console.log('There are no sandboxes. See `envhop sandbox --help`.');
  else {
    const cells = rows.map((row) => [row.name, row.state, row.image, row.workspace].map((text) => text ?? '-'));
    printColumns([['NAME', 'STATE', 'IMAGE', 'WORKSPACE'], ...cells]);
  }
  return 0;
}
