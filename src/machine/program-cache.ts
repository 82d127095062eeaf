// Programs that envhop copies into a target. It takes no root, and only tools that BusyBox has too.
//
//   ROOT/NAME              an installed program; it appears by one rename, after its hashes were checked
//   ROOT/NAME.part.OWNER   one on its way
import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode } from '../base/error.ts';
import { newNonce } from '../base/nonce.ts';
import { traceDropped } from '../base/trace.ts';
import type { Target } from '../hops/target.ts';
import { HopError, type Machine } from './machine.ts';
import type { Machines } from './machines.ts';
import { chooseRoot, listLocations } from './sh/cache/locations.ts';
import { directSender, hostSender, type Sender } from './sh/cache/senders.ts';
import { type LocalFile, totalSize } from './sh/cache/steps.ts';
import { transfer } from './sh/cache/transfer.ts';

export type { LocalFile };
export type Report = (progress: string) => void;

export interface CachedProgram {
  /** Its folder's name, which differs whenever its content does. */
  readonly name: string;
  /** What progress calls it, such as "the runtime". */
  readonly label: string;
  /** The last is the one that is run. */
  readonly fileNames: readonly string[];
  /** Those files on this machine. It may download them, so it is called only if the target can take them. */
  files(report: Report): Promise<readonly LocalFile[]>;
}

/** Either the program's folder, or a way to pick a folder for a copy of `bytes`, which throws if there is none. */
export type Lookup = { readonly folder: string } | { readonly folder?: undefined; rootFor(bytes?: number): string };

const MAX_TRIES = 5;
const RETRY_MS = 500;

/** One round trip. A copy that need not run may lie on a `noexec` disk. */
export async function lookUpProgram(machine: Machine, program: CachedProgram, mustRun = true): Promise<Lookup> {
  const locations = await listLocations(machine, program.name, program.fileNames);
  if (locations[0]?.state === 'installed') return { folder: `${locations[0].root}/${program.name}` };
  return { rootFor: (bytes) => chooseRoot(locations, mustRun, bytes) };
}

export class ProgramCache {
  readonly #running = new Map<string, { folder: Promise<string>; watchers: Set<Report> }>();
  readonly #owners = new Map<string, string>();

  constructor(private readonly machines: Machines) {}

  /** Returns the program's folder in the target, and installs it if need be. A broken copy goes on where it broke off. */
  provide(target: Target, program: CachedProgram, report: Report): Promise<string> {
    return this.#share(target, program, true, report);
  }

  /** Callers that race share one install. */
  async #share(target: Target, program: CachedProgram, mustRun: boolean, report: Report): Promise<string> {
    const key = `${target.id} ${program.name}`;
    const known = this.#running.get(key);
    if (known) {
      known.watchers.add(report);
      return known.folder;
    }
    const watchers = new Set([report]);
    const tellAll: Report = (progress) => {
      for (const watcher of watchers) watcher(progress);
    };
    const folder = withRetries(() => this.#install(this.machines.to(target), program, mustRun, tellAll));
    this.#running.set(key, { folder, watchers });
    return folder.finally(() => this.#running.delete(key));
  }

  async #install(machine: Machine, program: CachedProgram, mustRun: boolean, report: Report): Promise<string> {
    const found = await lookUpProgram(machine, program, mustRun);
    if (found.folder !== undefined) return found.folder;
    // Fails before a download, if no size would fit.
    found.rootFor();

    const files = await program.files(report);
    const folder = `${found.rootFor(totalSize(files))}/${program.name}`;
    const owner = this.#owners.get(machine.target.id) ?? newNonce();
    this.#owners.set(machine.target.id, owner);
    report(`copying ${program.label}`);
    const send = await this.#senderFor(machine, program, report);
    await transfer({ machine, folder, owner, files, send, label: program.label, report });
    return folder;
  }

  /** A host keeps a copy for its containers, so the program crosses the network once. */
  async #senderFor(machine: Machine, program: CachedProgram, report: Report): Promise<Sender> {
    const { parent, target } = machine;
    const isOnRemoteHost = target.hops.at(-1)?.sameMachine && target.hops.some((hop) => !hop.sameMachine);
    if (!parent || !isOnRemoteHost) return directSender(machine);
    try {
      return hostSender(parent, await this.#share(parent.target, program, false, report), machine);
    } catch (error) {
      if (hasCode(error, 'link-lost') || error instanceof HopError) throw error;
      // The host has no room for it, which is no reason to refuse the container.
      traceDropped('copying a program to the host', error);
      return directSender(machine);
    }
  }
}

async function withRetries(install: () => Promise<string>): Promise<string> {
  for (let tries = 1; ; tries++) {
    try {
      return await install();
    } catch (error) {
      // A wrong hash may come from an earlier installer's copy, which is gone now.
      const limit = hasCode(error, 'link-lost') ? MAX_TRIES : hasCode(error, 'bad-reply') ? 2 : 1;
      if (tries >= limit) throw error;
      traceDropped('installing a program', error);
      await sleep(RETRY_MS * tries);
    }
  }
}
