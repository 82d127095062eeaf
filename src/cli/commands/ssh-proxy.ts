import { closeSync } from 'node:fs';
import { Duplex } from 'node:stream';
import { isatty } from 'node:tty';
import { enter, requireGrant } from '../../actions/enter.ts';
import { EnvhopError } from '../../base/error.ts';
import { settingsFile } from '../../base/folders.ts';
import { plainLine } from '../../base/text.ts';
import { dropError } from '../../base/trace.ts';
import { visibleLines } from '../../base/visible.ts';
import { readSettings } from '../../config/settings.ts';
import { resolveTarget } from '../../hops/names.ts';
import { SSH_HOST_SUFFIX } from '../../hops/ssh-address.ts';
import type { Target } from '../../hops/target.ts';
import { openAccount } from '../../machine/account.ts';
import { isAgent } from '../../policy/agent.ts';
import { ClientLogin } from '../../ssh-host/login.ts';
import type { Command } from '../command.ts';
import { reportLinkFailure, withMachines } from '../linking.ts';
import { UsageError } from '../usage.ts';

export function declare(command: Command): void {
  command
    .description(
      'Speaks the ssh protocol on its standard streams, as the server of a short name. ssh runs it for NAME.envhop, ' +
        'once the output of `envhop ssh-config` is in its config.',
    )
    .argument('<host>')
    .examples("ssh -o 'ProxyCommand envhop ssh-proxy %h' gpu.envhop")
    .runs((host: string) => serve(host).catch(reportLinkFailure));
}

async function serve(host: string): Promise<number> {
  if (isatty(0)) throw new UsageError('This is for ssh to run. See `envhop ssh-config --help`.');
  leaveTerminalToSsh();
  const target = targetOf(host);
  const login = new ClientLogin(say);
  // An agent's ssh is read and written by its model, so nothing is asked there.
  const options = { mayPrompt: false, person: isAgent() ? undefined : login.person };
  await withMachines(async (machines) => {
    const account = enter(machines, target).then(openAccount);
    account.catch(dropError('entering the target'));
    // Loaded while the link opens.
    const { serveConnection } = await import('../../ssh-host/server.ts');
    const streams = Duplex.from({ readable: process.stdin, writable: process.stdout });
    process.once('SIGTERM', () => streams.destroy());
    await serveConnection(streams, { account, login, say, requireGrant: () => requireGrant(target) });
  }, options);
  if (login.unasked)
    say(`${login.unasked} asks for a password or a code, and ssh was told not to ask, as by BatchMode.`);
  return 0;
}

/** This process shares ssh's terminal. It ends when ssh does, which it learns from its input. */
function leaveTerminalToSsh(): void {
  // ssh may outlive these: under sftp, Ctrl-C cancels one transfer, and under nohup a window may close.
  for (const signal of ['SIGINT', 'SIGHUP']) process.on(signal, () => {});
  process.stderr.on('error', dropError('writing to stderr'));
  // Node would restore the terminal's modes as it exits, by when a shell has set its own for the next prompt.
  if (isatty(2)) process.once('exit', () => closeSync(2));
}

function targetOf(host: string): Target {
  const name = host.toLowerCase().endsWith(SSH_HOST_SUFFIX) ? host.slice(0, -SSH_HOST_SUFFIX.length) : host;
  const { names } = readSettings();
  if (names.has(name.toLowerCase())) return resolveTarget(name);
  const known = names.size > 0 ? ` It has ${[...names.keys()].join(', ')}.` : '';
  throw new EnvhopError('not-found', `"${plainLine(name, 80)}" is not under [names] in ${settingsFile()}.${known}`);
}

/** ssh may have put the terminal in raw mode. */
function say(message: string): void {
  process.stderr.write(`envhop: ${visibleLines(message)}\n`.replaceAll('\n', isatty(2) ? '\r\n' : '\n'));
}
