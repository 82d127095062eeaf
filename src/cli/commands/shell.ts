import { isatty } from 'node:tty';
import { resolveTarget } from '../../hops/names.ts';
import type { Target } from '../../hops/target.ts';
import { runArgv, runAttached, runOnTerminal } from '../attach.ts';
import { enter } from '../enter.ts';
import { reportLinkFailure, withLinks } from '../linking.ts';
import { refuseUnquotedTarget } from '../redirect.ts';
import { parseFlags, splitAtCommand, UsageError } from '../usage.ts';

export const HELP = `Usage: envhop shell TARGET [-- COMMAND [ARG...]]

Opens a terminal in a target, with the account's shell or the command. Keys and resizing pass through every hop.
The exit code is the shell's, or 255 if the target could not be reached.

  envhop shell ssh:box+docker:app
  envhop shell docker:app -- top`;

const OWN_SHELL = `case \${SHELL-} in '' | */nologin | */false) SHELL= ;; esac
[ -x "$SHELL" ] || SHELL=$(command -v bash || command -v sh)
export SHELL; exec "$SHELL" "$@"`;

export async function run(args: string[]): Promise<number> {
  const [own, command] = splitAtCommand(args);
  const [id, ...extra] = parseFlags('shell', own, {}).positionals;
  if (id === undefined || extra.length > 0)
    throw new UsageError('Write it as: envhop shell TARGET [-- COMMAND [ARG...]]');
  refuseUnquotedTarget();
  return withLinks(async (links) => {
    const link = await enter(links, resolveTarget(id));
    const [script, words] = command.length > 0 ? [runArgv(link), command] : [OWN_SHELL, shellFlags(link.target)];
    if (!isatty(0) || !isatty(1)) return runAttached(link, script, words);
    return runOnTerminal(link, ['sh', '-c', script, 'sh', ...words]);
  }).catch(reportLinkFailure);
}

/** In a container a login shell would replace the image's PATH. */
const shellFlags = ({ hops }: Target): string[] => (hops.at(-1)?.entersAccount ? ['-l'] : []);
