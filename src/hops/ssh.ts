import { createHash } from 'node:crypto';
import { quote } from '../base/quote.ts';
import { firstMatch, type Hop, type HopKind, type Known, MAY_PASS, NO_SHELL, type SharedConnections } from './hop.ts';
import { formatSshAddress, parseSshAddress, type SshAddress } from './ssh-address.ts';
import { forLoginShell } from './ssh-command.ts';
import { configuredSeconds, hasForwards, isProxied, parseSshConfig, type SshConfig, sshFlags } from './ssh-options.ts';

export const ssh: HopKind = { kind: 'ssh', example: 'box', parse: (name) => sshHop(parseSshAddress(name), new Map()) };

/** `config` is empty until it has been looked up. */
function sshHop(address: SshAddress, config: SshConfig): Hop {
  const { user, host, port } = address;
  const destination = [...(port ? ['-p', String(port)] : []), '--', user ? `${user}@${host}` : host];
  const byHand = `\`${quote('ssh', ...destination.filter((word) => word !== '--'))}\``;
  const knownAs = port && port !== 22 ? `'[${host}]:${port}'` : host;
  return {
    id: `ssh:${formatSshAddress(address)}`,
    client: 'ssh',
    sameMachine: false,
    entersAccount: true,
    makesTerminal: true,
    connections: connectionsOf(config, destination),
    disconnectMessage:
      /^(Connection to \S+ closed by remote host\.|Timeout, server \S+ not responding\.|client_loop: .*|Read from remote host \S+: .*)$/,
    wrap(inner, options) {
      const flags = sshFlags(config, options);
      const holdsOnly = options.connection?.use === 'hold';
      return ['ssh', ...flags, ...(holdsOnly ? ['-N', ...destination] : [...destination, ...forLoginShell(inner)])];
    },
    explain: (output) => firstMatch(output, troubleWith(byHand, knownAs)),
    lookUp: {
      argv: ['ssh', '-G', '-T', ...destination],
      first: true,
      optional: true,
      read: (output) => ({ identity: '', hop: sshHop(address, parseSshConfig(output)) }),
    },
  };
}

function connectionsOf(config: SshConfig, destination: readonly string[]): SharedConnections {
  return {
    usersSocket: config.get('controlpath'),
    connectSeconds: configuredSeconds(config),
    hasForwards: hasForwards(config),
    isProxied: isProxied(config),
    settingsDigest: () =>
      createHash('sha256')
        .update(JSON.stringify([...config]))
        .digest('hex'),
    isFull: (output) => output.includes('Session open refused by peer'),
    // The server opens or refuses a session before any login file runs, and only -v says that it has.
    probe: (socket) => [
      'ssh',
      ...sshFlags(config, { connectSeconds: 0, connection: { use: 'share', socket } }),
      '-v',
      ...destination,
      'exit',
    ],
    probeAnswer: 'master session id',
    close: (socket) => ['ssh', '-S', socket, '-O', 'exit', ...destination],
  };
}

const troubleWith = (byHand: string, knownAs: string): Known => [
  // A laptop with no network knows no names.
  [
    /Could not resolve hostname/,
    'the host name is unknown',
    'Check its spelling, or add it to the ssh config.',
    MAY_PASS,
  ],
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
  [/Connection refused/, 'it refused the connection', 'Check the port, and that sshd runs there.', MAY_PASS],
  [
    // Each system has its own words for why a connection cannot be made.
    /^ssh: connect to host |(Connection|Operation) timed out|No route to host|(Network|Host) is (unreachable|down)/m,
    'the host does not answer',
    'Check that it is up and that this network reaches it.',
    MAY_PASS,
  ],
  [/\bsh: (command )?not found|not found: sh$/m, ...NO_SHELL],
  [
    /Could not request local forwarding|Error: remote port forwarding failed/,
    'a port that its entry in the ssh config forwards is taken',
    'Free that port, or turn ssh_forwards off.',
  ],
  [
    /Connection (closed|reset) by|kex_exchange_identification|Broken pipe/,
    'the connection was closed before the login was done',
    `Try ${byHand} to see more.`,
    MAY_PASS,
  ],
];
