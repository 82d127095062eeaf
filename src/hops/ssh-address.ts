import { isIPv6 } from 'node:net';
import { EnvhopError } from '../base/error.ts';

export interface SshAddress {
  readonly user?: string;
  readonly host: string;
  readonly port?: number;
}

/** `NAME.envhop` is a short name as an ssh host. */
export const SSH_HOST_SUFFIX = '.envhop';

// These words reach ProxyCommand lines through %h and %r, so nothing may pass that would make a shell run something.
const HOST = /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_./=+-]*$/u;
/** The backslash is that of a Windows domain, as in CORP\ann. */
const USER = /^[\p{L}\p{N}_](?:[\p{L}\p{M}\p{N}_.@+-]|\\(?=[\p{L}\p{N}]))*$/u;

export function parseSshAddress(written: string): SshAddress {
  const at = written.lastIndexOf('@');
  const user = at < 0 ? undefined : withPlus(written.slice(0, at));
  const place = written.slice(at + 1);
  const [, bracketed, bare, port] = /^(?:\[(.+)\]|([^:]+))(?::(\d+))?$/.exec(place) ?? [];
  const host = isIPv6(place) ? place : (bracketed ?? (bare && withPlus(bare)));
  if (host?.startsWith('-')) throw invalid('a host that starts with "-" would be read as an option');
  const validHost = host !== undefined && (isIPv6(host) || (bare !== undefined && HOST.test(host)));
  if (!validHost || (user !== undefined && !USER.test(user))) {
    throw invalid('an ssh hop is ssh:[USER@]HOST[:PORT], with an IPv6 address in brackets');
  }
  // Such a hop would enter another target with no grant for it, and a short name could lead back to itself.
  if (host.toLowerCase().endsWith(SSH_HOST_SUFFIX)) {
    throw invalid(`a host that ends in ${SSH_HOST_SUFFIX} is one of envhop's own; write its short name alone`);
  }
  if (port !== undefined && (Number(port) < 1 || Number(port) > 65535)) {
    throw invalid('a port is a number from 1 to 65535');
  }
  return { user, host, port: port === undefined ? undefined : Number(port) };
}

export function formatSshAddress({ user, host, port }: SshAddress): string {
  const address = `${user ? `${user}@` : ''}${isIPv6(host) ? `[${host}]` : host}${port ? `:${port}` : ''}`;
  return address.replaceAll('+', '%2B');
}

/** In an id "+" joins hops, so one in a name is written as in a URL. */
const withPlus = (text: string): string => text.replace(/%2B/gi, '+');

const invalid = (fault: string) => new EnvhopError('invalid-input', fault);
