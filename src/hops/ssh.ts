import { isIPv6 } from 'node:net';
import { EnvhopError } from '../base/error.ts';
import { firstMatch, type Hop, type HopKind, NO_SHELL, type WrapOptions } from './hop.ts';
import { forLoginShell } from './login-shell.ts';

export const ssh: HopKind = { kind: 'ssh', example: 'box', parse: (name) => sshHop(parseAddress(name)) };

interface Address {
  readonly user?: string;
  readonly host: string;
  readonly port?: number;
}

function sshHop({ user, host, port }: Address): Hop {
  const login = user ? `${user}@` : '';
  const destination = [...(port ? ['-p', String(port)] : []), '--', login + host];
  const byHand = `\`ssh ${port ? `-p ${port} ` : ''}${login}${host}\``;
  const knownAs = port && port !== 22 ? `'[${host}]:${port}'` : host;
  return {
    id: `ssh:${login}${isIPv6(host) ? `[${host}]` : host}${port ? `:${port}` : ''}`,
    client: 'ssh',
    sameMachine: false,
    logsIn: true,
    entersAccount: true,
    makesTerminal: true,
    partingWords: /^(Connection to \S+ closed by remote host\.|Timeout, server \S+ not responding\.|client_loop: .*)$/,
    wrap: (inner, options) => [
      'ssh',
      ...(options.terminal ? ['-tt', '-e', 'none'] : ['-T']),
      ...sshOptions(options).flatMap((option) => ['-o', option]),
      ...destination,
      ...forLoginShell(inner),
    ],
    explain: (output) =>
      firstMatch(output, [
        [/Could not resolve hostname/, 'the host name is unknown', 'Check its spelling, or add it to the ssh config.'],
        [
          /REMOTE HOST IDENTIFICATION HAS CHANGED/,
          'its host key has changed',
          `Confirm the new key with the host's owner; ${byHand} then names the known_hosts line of ${knownAs} to remove.`,
        ],
        [/Host key verification failed/, 'its host key was not accepted', `Run ${byHand} once and check the key.`],
        [
          /Permission denied \([^)]*(password|keyboard-interactive)/,
          'it refused the login',
          `Check the user name and the password with ${byHand}, or set up a key with ssh-copy-id.`,
        ],
        [
          /Permission denied \(|Too many authentication failures/,
          'it refused the key',
          `Check the user name and load the right key with ssh-add, until ${byHand} works.`,
        ],
        [/Connection refused/, 'it refused the connection', 'Check the port, and that sshd runs there.'],
        [
          /timed out|No route to host|Network is unreachable/,
          'the host does not answer',
          'Check that it is up and that this network reaches it.',
        ],
        [/\bsh: (command )?not found|not found: sh$/m, ...NO_SHELL],
      ]),
  };
}

function sshOptions({ connectSeconds, mayPrompt, sharing, terminal }: WrapOptions): string[] {
  return [
    // A host's entry may be written for a person's session: these would replace the shell or fight over a port.
    'RemoteCommand=none',
    'ClearAllForwardings=yes',
    ...(terminal ? [] : ['ForwardX11=no']),
    `ConnectTimeout=${connectSeconds}`,
    // ssh gives up at the tick after the last one missed: 12 s.
    'ServerAliveInterval=3',
    'ServerAliveCountMax=3',
    // `LogLevel QUIET` would hide the cause of a failure.
    'LogLevel=ERROR',
    ...(mayPrompt ? [] : ['BatchMode=yes']),
    `ControlMaster=${sharing?.owner ? 'yes' : 'no'}`,
    `ControlPath=${sharing?.socket ?? 'none'}`,
    'ControlPersist=no',
  ];
}

function parseAddress(name: string): Address {
  const at = name.lastIndexOf('@');
  const user = at < 0 ? undefined : name.slice(0, at);
  const place = name.slice(at + 1);
  const [, bracketed, bare, port] = /^(?:\[(.+)\]|([^:]+))(?::(\d+))?$/.exec(place) ?? [];
  const host = isIPv6(place) ? place : (bracketed ?? bare);
  if (host?.startsWith('-')) throw new EnvhopError('a host that starts with "-" would be read as an option');
  // These words reach ProxyCommand lines through %h and %r, so nothing that a shell reads may pass.
  const validHost = host !== undefined && (isIPv6(host) || (bare !== undefined && /^\w[\w.-]*$/.test(host)));
  if (!validHost || (user !== undefined && !/^\w[\w.@-]*$/.test(user))) {
    throw new EnvhopError('an ssh hop is ssh:[USER@]HOST[:PORT], with an IPv6 address in brackets');
  }
  if (port !== undefined && (Number(port) < 1 || Number(port) > 65535)) {
    throw new EnvhopError('a port is a number from 1 to 65535');
  }
  return { user, host, port: port === undefined ? undefined : Number(port) };
}
