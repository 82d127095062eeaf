import type { Link } from '../../../link/link.ts';
import type { PortOperations } from '../../ports.ts';
import { listListeners } from './listeners.ts';
import type { Ports } from './ports.ts';

export function portOperations(link: Link): PortOperations {
  let loaded: Promise<Ports> | undefined;
  // Loaded late, since most commands use no port.
  const ports = () => (loaded ??= import('./ports.ts').then(({ Ports }) => new Ports(link)));
  return {
    connect: async (address, signal) => (await ports()).connect(address, signal),
    listen: async (port, onConnection) => (await ports()).listen(port, onConnection),
    prepareConnections: async () => (await ports()).prepare(),
    isListening: async (port) => (await ports()).isListening(port),
    markedPorts: (mark) => listListeners(link, mark),
  };
}
