import type { Link } from '../../../link/link.ts';
import type { MarkedPorts } from '../../ports.ts';
import LISTENERS from './listeners.sh';

const CANNOT_LIST = 3;

/** Every address, 127.0.0.1, ::1, and 127.0.0.1 within IPv6, as a little-endian kernel prints them. */
const REACHED_BY_LOOPBACK = /^(0+|0100007F|0{24}01000000|0{16}FFFF00000100007F)$/;
const LISTENER = /^ *\d+: (\w+):([0-9A-F]{4}) \S+ 0A(?: +\S+){5} +(\d+)/gm;

/** The ports that can be reached on the target's loopback. Returns nothing where that cannot be listed. */
export async function listListeners(link: Link, mark = ''): Promise<MarkedPorts | undefined> {
  const { status, stdout } = await link.run(LISTENERS, [mark]);
  if (status === CANNOT_LIST) return undefined;
  const text = stdout.toString();
  const sockets = new Set([...text.matchAll(/ socket:\[(\d+)\]$/gm)].map(([, inode]) => inode));
  const ports = [...text.matchAll(LISTENER)]
    .filter(([, address = '', , inode]) => REACHED_BY_LOOPBACK.test(address) && (!mark || sockets.has(inode)))
    .map(([, , port = '']) => Number.parseInt(port, 16));
  return { ports: [...new Set(ports)].sort((a, b) => a - b), hasProcesses: text.startsWith('marked') };
}
