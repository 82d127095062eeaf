import type { Script } from '../base/script.ts';
import type { Hop } from '../hops/hop.ts';
import type { Facts } from './facts.ts';
import type { Reply } from './shell.ts';
import type { SideStream } from './stream.ts';

/** The link from which a hop is taken, where that hop's client runs. */
export interface NearSide {
  /** Absent on this machine. */
  readonly hop: Hop | undefined;
  open(): Promise<{ readonly facts: Facts }>;
  run(script: Script, args?: readonly string[]): Promise<Reply>;
  stream(script: Script, args?: readonly string[], options?: StreamOptions): Promise<SideStream>;
}

export interface StreamOptions {
  /** Nobody asked for it, so it fails where it would have to log in or wait for its turn. */
  readonly inBackground?: boolean;
  /** It stays for as long as its link, as a live shell does, so nothing can wait for it to end. */
  readonly lasting?: boolean;
}

/** The arguments with which `call-client.sh` runs an argv of this hop's behind `from`. */
export const clientArguments = (hop: Hop, from: Hop | undefined, argv: readonly string[]): string[] => [
  from?.entersAccount ? hop.client : '',
  ...argv,
];
