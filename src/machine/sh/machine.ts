import type { Link } from '../../link/link.ts';
import type { Machine } from '../machine.ts';
import { fileOperations } from './files/operations.ts';
import type { Jobs } from './jobs/jobs.ts';
import { jobOperations } from './jobs/operations.ts';
import { portOperations } from './ports/operations.ts';
import { programOperations } from './programs/operations.ts';

/** A machine that needs only a POSIX `sh` in its target. */
export function shMachine(link: Link, parent: Machine | undefined, jobs: Jobs): Machine {
  return {
    ...programOperations(link),
    ...fileOperations(link),
    ...jobOperations(link, jobs),
    ...portOperations(link),
    target: link.target,
    parent,
    get failure() {
      return link.failure;
    },
    get isConnected() {
      return link.isConnected;
    },
    async open() {
      const { shell, facts, identity, pins, notes } = await link.open();
      return { facts, identity, pins, notes, lost: shell.lost };
    },
    ping: () => link.ping(),
    close: () => link.close(),
  };
}
