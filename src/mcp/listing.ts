import { messageOf } from '../base/error.ts';
import { sshHosts } from '../config/ssh-hosts.ts';
import { childOf, LOCAL } from '../hops/target.ts';
import type { Machine } from '../machine/machine.ts';

/** Keeps a result far below a model's limit, whatever a config or an engine holds. */
const MAX_ROWS = 100;

/** The text of `env_list`. */
export async function listTargets(inUse: readonly string[], here: Machine): Promise<string> {
  const hosts = sshHosts().flatMap((host) => childOf(LOCAL, `ssh:${host}`)?.id ?? []);
  const nearby = await here.listCandidates().then(
    (kinds) =>
      kinds.map(({ kind, found, problem }) => {
        const rows = found.map(({ target, note }) => `${target.id} (${note})`);
        return section(`Running here (${kind})`, rows, problem && `unknown: ${problem}`);
      }),
    (error: unknown) => [section('Running here', [], `unknown: ${messageOf(error)}`)],
  );
  return ['Targets for env_switch.', section('In use', inUse), section('SSH hosts', hosts), ...nearby].join('\n');
}

function section(title: string, rows: readonly string[], empty = 'none'): string {
  if (rows.length === 0) return `${title}: ${empty}`;
  const more = rows.length > MAX_ROWS ? [`and ${rows.length - MAX_ROWS} more`] : [];
  return [`${title}:`, ...rows.slice(0, MAX_ROWS), ...more].join('\n  ');
}
