// The lines for ~/.ssh/config that make each short name an ssh host.
import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { EnvhopError } from '../base/error.ts';
import { quote } from '../base/quote.ts';
import { SSH_HOST_SUFFIX } from '../hops/ssh-address.ts';

export const HOST_PATTERN = `*${SSH_HOST_SUFFIX}`;

export interface SshOption {
  readonly name: string;
  readonly value: string;
  /** How `ssh -G` prints that value, where it differs. It leaves out an empty one. */
  readonly printed?: string;
  /** What another value does. Without it, another value is harmless, or ssh's own message names it. */
  readonly otherwise?: string;
}

export const sshOptions = (): SshOption[] => [
  { name: 'ProxyCommand', value: proxyCommand(), otherwise: 'ssh does not start this envhop' },
  { name: 'ControlPath', value: 'none', printed: '', otherwise: 'an agent can use your connection with no grant' },
  { name: 'ForwardAgent', value: 'no', otherwise: 'ssh offers the target your keys' },
  // The other end is ssh's own child, with a new key each time. The hosts on the way are checked as always.
  { name: 'StrictHostKeyChecking', value: 'no', printed: 'false', otherwise: 'ssh asks about a host key each time' },
  { name: 'UserKnownHostsFile', value: '/dev/null', otherwise: 'ssh warns that the host key has changed' },
  { name: 'LogLevel', value: 'ERROR' },
  { name: 'KbdInteractiveAuthentication', value: 'yes', otherwise: 'ssh cannot ask you for a password or a code' },
  { name: 'PreferredAuthentications', value: 'keyboard-interactive' },
  // These keep a list under `Host *` from ruling the server out.
  { name: 'HostKeyAlgorithms', value: 'ecdsa-sha2-nistp256' },
  { name: 'KexAlgorithms', value: 'curve25519-sha256' },
  { name: 'Ciphers', value: 'aes128-gcm@openssh.com' },
];

export const configBlock = (): string =>
  [
    `# From \`envhop ssh-config\`: NAME${SSH_HOST_SUFFIX} is a host for each short name. Keep this at the top.`,
    `Host ${HOST_PATTERN}`,
    ...sshOptions().map(({ name, value }) => `  ${name} ${value}`),
    '# What follows holds for every host again.',
    'Host *',
    '',
  ].join('\n');

/** It relies on no variable, since a desktop app has none of a terminal's. */
function proxyCommand(): string {
  const variables = ['ENVHOP_HOME', 'XDG_CONFIG_HOME', 'XDG_STATE_HOME'].flatMap((name) => {
    const value = process.env[name];
    return value ? [`${name}=${resolve(value)}`] : [];
  });
  const words = [...(variables.length > 0 ? ['/usr/bin/env', ...variables] : []), node(), program()];
  if (words.some((word) => /\p{Cc}/u.test(word))) {
    throw new EnvhopError(
      'unsupported',
      'An ssh config cannot hold a path with a line break or another control character.',
    );
  }
  return `${quote(...words).replaceAll('%', '%%')} ssh-proxy '%h'`;
}

const program = (): string => realpathSync(process.argv[1] ?? '');

/** Homebrew removes a version's folder at the next upgrade, and keeps a link to the current one. */
function node(): string {
  const linked = process.execPath.replace(/\/Cellar\/([^/]+)\/[^/]+\//, '/opt/$1/');
  return existsSync(linked) ? linked : process.execPath;
}
