import { EnvhopError } from '../base/error.ts';
import { quote } from '../base/quote.ts';
import { plainLine } from '../base/text.ts';
import type { Link } from '../link/link.ts';
import { AGENT_HOMES, INSIDE } from './container.ts';
import { runStep } from './host.ts';

export const OWN_PROGRAMS = `${INSIDE.home}/.local/bin`;

/** Takes `NAME`, for this process's value, or `NAME=VALUE`. */
export function parseVariable(text: string): [name: string, value: string] {
  const [, name, value = process.env[name ?? '']] = /^([A-Za-z_]\w*)(?:=(.*))?$/s.exec(text) ?? [];
  if (!name) throw new EnvhopError(`--env takes NAME or NAME=VALUE, not "${plainLine(text.split('=')[0] ?? '', 40)}".`);
  if (Object.hasOwn(AGENT_HOMES, name)) {
    throw new EnvhopError(`A sandbox sets ${name} itself, which is how it keeps conversations. Leave out that --env.`);
  }
  if (value === undefined) throw new EnvhopError(`--env ${name}: that variable is not set here. Export it first.`);
  return [name, value];
}

/** The script that runs a command in a sandbox. Variables travel in it, so Docker never records them. */
export function commandScript(argv: readonly string[], variables: ReadonlyMap<string, string>): string {
  return [
    `PATH=$PATH:${OWN_PROGRAMS}`,
    ...[...variables].map(([name, value]) => `export ${name}=${quote(value)}`),
    // Where `exec` takes options, a command named like one must still be a command.
    `cd ${INSIDE.workspace} && exec ${argv[0]?.startsWith('-') ? 'env -- ' : ''}${quote(...argv)}`,
  ].join('\n');
}

const STAGE = `umask 077; [ -w /dev/shm ] && folder=/dev/shm || folder=$HOME
file=$(mktemp "$folder/envhop-XXXXXX") && printf 'rm -f "$0"\\n%s\\n' "$1" >"$file" && printf %s "$file"`;

/** A terminal takes only an argv, which `ps` shows to everyone, so the script waits in a file that removes itself. */
export async function stageScript(inside: Link, script: string): Promise<string[]> {
  return ['sh', await runStep(inside, 'start the command', STAGE, [script])];
}
