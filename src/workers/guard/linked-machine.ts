import { readSettings } from '../../config/settings.ts';
import { parseTarget } from '../../hops/target.ts';
import type { Link } from '../../link/link.ts';
import { Links } from '../../link/links.ts';
import { UNKNOWN } from '../../policy/shell/events.ts';
import { MAX_SCRIPT_BYTES, type Machine } from './machine.ts';

const READ = `[ -f "$1" ] && [ "$(wc -c <"$1")" -le ${MAX_SCRIPT_BYTES} ] && cat "$1"`;

/** Reads over a link. If the link fails so does the call, and the guard denies. */
export function machineOver(link: Link): Machine {
  const output = async (script: string, args: readonly string[]) => {
    const { status, stdout } = await link.run(script, args);
    return status === 0 ? new TextDecoder().decode(stdout) : undefined;
  };
  return { home: UNKNOWN, git: (args) => output('git "$@"', args), read: (path) => output(READ, [path]) };
}

/** For a guard that is a process of its own. */
export async function linkTo(target: string): Promise<Machine & { close(): Promise<void> }> {
  const links = new Links(readSettings());
  return { ...machineOver(links.to(parseTarget(target))), close: () => links.close() };
}
