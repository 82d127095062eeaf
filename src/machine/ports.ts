import type { Duplex } from 'node:stream';
import type { EnvhopError } from '../base/error.ts';

export interface Address {
  /** A name or an address, as the target resolves it. By default, and for `localhost`, its loopback in IPv4 or IPv6. */
  readonly host?: string;
  readonly port: number;
}

/**
 * TCP connections in a target. Each is a `Duplex` that stays half open: `end()` closes only this side's direction, and
 * `destroy()` both. One that is reset, or lost with its link, is destroyed with an error.
 */
export interface PortOperations {
  /** Connects from inside the target. Rejects with `not-listening` if nothing there takes the connection. */
  connect(address: Address, signal?: AbortSignal): Promise<Duplex>;
  /** Listens on the target's loopback alone. Rejects with `conflict` if the port is taken. */
  listen(port: number, onConnection: (connection: Duplex) => void): Promise<Listener>;
  /** Does now what the first `connect` would have to. Rejects with `missing-program` if the target can open no socket. */
  prepareConnections(): Promise<void>;
  /** Whether a connection to this port on its loopback would be taken. */
  isListening(port: number): Promise<boolean>;
  /** Looks at the processes whose environment has this `NAME=WORD`. Returns nothing where there is no /proc. */
  markedPorts(mark: string): Promise<MarkedPorts | undefined>;
}

export interface MarkedPorts {
  /** Those on which they listen, and that the loopback reaches. */
  readonly ports: readonly number[];
  readonly hasProcesses: boolean;
}

export interface Listener {
  /** Settles with the reason if it stops listening by itself, as when its link is lost. */
  readonly lost: Promise<EnvhopError>;
  close(): void;
}

export const LOOPBACK = ['127.0.0.1', '::1'] as const;

export const isPort = (port: number): boolean => Number.isInteger(port) && port >= 1 && port <= 65_535;
