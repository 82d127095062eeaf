// The user's ssh config wins. Each option here is one that the link cannot do without, and most are set only where the
// config would otherwise break it. That also keeps them from an old ssh, which refuses an option that it does not know.
import type { WrapOptions } from './hop.ts';

/** What `ssh -G` prints: each option in lower case, with its first value. */
export type SshConfig = ReadonlyMap<string, string>;

export function parseSshConfig(text: string): SshConfig {
  const lines = [...text.matchAll(/^([a-z0-9]+) (.*)$/gm)].toReversed();
  return new Map(lines.map(([, option = '', value = '']) => [option, value]));
}

export const hasForwards = (config: SshConfig): boolean =>
  ['localforward', 'remoteforward', 'dynamicforward'].some((option) => config.has(option));

export const isProxied = (config: SshConfig): boolean => config.has('proxycommand') || config.has('proxyjump');

/** How long the config lets ssh try to connect, if it says. */
export function configuredSeconds(config: SshConfig): number | undefined {
  return Number(config.get('connecttimeout')) * Number(config.get('connectionattempts') ?? 1) || undefined;
}

export function sshFlags(config: SshConfig, options: WrapOptions): string[] {
  const settings = [
    ...(options.terminal ? [] : ['RequestTTY=no']),
    ...forOneCommand(config, options),
    ...(options.forwards ? [] : ['ClearAllForwardings=yes']),
    ...logLevel(config, options),
    ...(options.mayPrompt ? [] : ['BatchMode=yes']),
    ...connection(config, options),
  ];
  const terminal = options.terminal ? ['-tt', '-e', 'none'] : [];
  return [...terminal, '-S', options.connection?.socket ?? 'none', ...settings.flatMap((setting) => ['-o', setting])];
}

/** An entry may be written for a tunnel or for tmux. Any of these would keep `sh` from running, or from reading. */
function forOneCommand(config: SshConfig, { connection }: WrapOptions): string[] {
  const needed = {
    RemoteCommand: 'none',
    SessionType: connection?.use === 'hold' ? undefined : 'default',
    StdinNull: 'no',
    ForkAfterAuthentication: 'no',
  };
  return Object.entries(needed)
    .filter(([option, value]) => value && (config.get(option.toLowerCase()) ?? value) !== value)
    .map(([option, value]) => `${option}=${value}`);
}

/** ssh shares stderr with the command. Below ERROR it hides why it failed, and above INFO it never stops talking. */
function logLevel(config: SshConfig, { connection, terminal }: WrapOptions): string[] {
  const level = config.get('loglevel') ?? 'INFO';
  // Past the login, all that INFO adds is "Connection closed".
  if (terminal || connection?.use === 'share' || /^(SILENT|QUIET|FATAL)$/.test(level)) return ['LogLevel=ERROR'];
  return /^(VERBOSE|DEBUG)/.test(level) ? ['LogLevel=INFO'] : [];
}

function connection(config: SshConfig, { connection, connectSeconds, terminal }: WrapOptions): string[] {
  // Where it cannot share, ssh would log in again by itself. A proxy that fails at once leaves that choice to the link.
  if (connection?.use === 'share' && !terminal) return ['ControlMaster=no', 'ProxyCommand=false'];
  // Behind a proxy this limit would also cover the proxy's own login, which may wait for a person.
  const limit = !isProxied(config) && !configuredSeconds(config) ? [`ConnectTimeout=${connectSeconds}`] : [];
  if (!connection || connection.use === 'share') return [...limit, 'ControlMaster=no'];
  if (connection.use !== 'keep') return [...limit, 'ControlMaster=yes', 'ControlPersist=no'];
  // Routers forget a silent connection. Interval times count also limits each step of the login, so it is long.
  const keepAlive =
    config.get('serveraliveinterval') === '0' ? ['ServerAliveInterval=60', 'ServerAliveCountMax=10'] : [];
  return [...limit, ...keepAlive, 'ControlMaster=auto', `ControlPersist=${connection.seconds}`];
}
