import { readSettings } from '../../config/settings.ts';
import { Links } from '../../link/links.ts';
import { parseTarget } from '../../target/target.ts';
import { MAX_SCRIPT_BYTES, type Machine } from './machine.ts';

const READ = `[ -f "$1" ] && [ "$(wc -c <"$1")" -le ${MAX_SCRIPT_BYTES} ] && cat "$1"`;

/** Reads over a link. If the link fails so does the call, and the guard denies. */
export async function linkTo(target: string): Promise<Omit<Machine, 'home'> & { close(): Promise<void> }> {
  const links = new Links(await readSettings());
  const link = links.to(parseTarget(target));
  const output = async (script: string, args: readonly string[]) => {
    const { status, stdout } = await link.run(script, args);
    return status === 0 ? new TextDecoder().decode(stdout) : undefined;
  };
  return { git: (args) => output('git "$@"', args), read: (path) => output(READ, [path]), close: () => links.close() };
}
