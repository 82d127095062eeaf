import { setTimeout as sleep } from 'node:timers/promises';
import { EnvhopError } from '../../../base/error.ts';
import type { Target } from '../../../hops/target.ts';
import { newNonce } from '../../../link/dial.ts';
import type { Machine } from '../../../machine/machine.ts';
import { HopError, LinkLostError } from '../../../machine/machine.ts';
import type { Machines } from '../../../machine/machines.ts';
import { hasWorkingBwrap, probeInstalledBwrap, probeSentBwrap } from './bwrap-probe.ts';
import type { Packages } from './packages.ts';
import { BWRAP, type Edition, type Platform, platformOf } from './platform.ts';
import { InstallError } from './runtime.ts';
import { directSender, relaySender, type Sender } from './senders.ts';
import { chooseSite, survey } from './survey.ts';
import { CorruptError, sum, transfer } from './transfer.ts';

type Report = (progress: string) => void;

const MAX_TRIES = 5;
const RETRY_MS = 500;

/** Puts Codex's runtime into targets. */
export class Provisioner {
  readonly #running = new Map<string, { folder: Promise<string>; watchers: Set<Report> }>();
  readonly #owners = new Map<string, string>();

  constructor(
    private readonly machines: Machines,
    private readonly packages: Packages,
    private readonly edition: Edition = 'runtime',
  ) {}

  /** Returns the runtime's folder in the target, installing it if need be. */
  provide(target: Target, report: Report): Promise<string> {
    return this.#explaining(target, (platform) => this.#join(target, platform, true, report));
  }

  /** Says why the runtime's sandbox could not run in the target, without sending the runtime. */
  foreseeSandboxProblem(target: Target, report: Report): Promise<string | undefined> {
    return this.#explaining(target, async (platform) => {
      const machine = this.machines.to(target);
      if (!platform.files.includes(BWRAP) || (await hasWorkingBwrap(machine))) return undefined;
      const name = this.packages.nameFor(platform);
      const sites = await survey(machine, name, platform.files);
      if (sites[0]?.state === 'installed') return probeInstalledBwrap(machine, `${sites[0].root}/${name}/${BWRAP}`);
      const file = (await this.packages.filesFor(platform, report)).find((each) => each.name === BWRAP);
      return file && probeSentBwrap(machine, file.path, chooseSite(sites, file.size, true).root);
    });
  }

  async #explaining<Result>(target: Target, work: (platform: Platform) => Promise<Result>): Promise<Result> {
    const { os, cpu } = (await this.machines.to(target).open()).facts;
    try {
      const platform = platformOf(os, cpu, this.edition);
      if (platform) return await work(platform);
      const name = os ? `${os} on ${cpu}` : 'a system without uname';
      throw new EnvhopError(`Codex has no build for ${name}. Use a Linux or macOS target on x86-64 or arm64.`);
    } catch (error) {
      if (!(error instanceof EnvhopError) || error instanceof HopError) throw error;
      const cause = error instanceof LinkLostError ? 'the link kept breaking. Switch again to go on.' : error.message;
      throw new InstallError(`Cannot install Codex's runtime in ${target.id}: ${cause}`, { cause: error });
    }
  }

  /** Switches that race share one install. */
  async #join(target: Target, platform: Platform, mustRun: boolean, report: Report): Promise<string> {
    const key = `${target.id} ${platform.npm}`;
    const known = this.#running.get(key);
    if (known) {
      known.watchers.add(report);
      return known.folder;
    }
    const watchers = new Set([report]);
    const tell: Report = (progress) => {
      for (const watcher of watchers) watcher(progress);
    };
    const folder = this.#retrying(() => this.#install(this.machines.to(target), platform, mustRun, tell));
    this.#running.set(key, { folder, watchers });
    return folder.finally(() => this.#running.delete(key));
  }

  async #retrying(install: () => Promise<string>): Promise<string> {
    for (let tries = 1; ; tries++) {
      try {
        return await install();
      } catch (error) {
        const limit = error instanceof LinkLostError ? MAX_TRIES : error instanceof CorruptError ? 2 : 1;
        if (tries >= limit) throw error;
        await sleep(RETRY_MS * tries);
      }
    }
  }

  async #install(machine: Machine, platform: Platform, mustRun: boolean, report: Report): Promise<string> {
    const name = this.packages.nameFor(platform);
    const sites = await survey(machine, name, platform.files);
    if (sites[0]?.state === 'installed') return `${sites[0].root}/${name}`;

    const files = await this.packages.filesFor(platform, report);
    const folder = `${chooseSite(sites, sum(files.map((file) => file.size)), mustRun).root}/${name}`;
    const owner = this.#owners.get(machine.target.id) ?? newNonce();
    this.#owners.set(machine.target.id, owner);
    report('copying the runtime');
    await transfer({ machine, folder, owner, files, send: await this.#senderFor(machine, platform, report), report });
    return folder;
  }

  /** A host keeps a copy for its containers, so the runtime crosses the network once. */
  async #senderFor(machine: Machine, platform: Platform, report: Report): Promise<Sender> {
    const { parent } = machine;
    const { hop } = machine.link;
    if (!hop?.sameMachine || !parent || parent.target.hops.every((outer) => outer.sameMachine))
      return directSender(machine);
    try {
      return relaySender(parent, await this.#join(parent.target, platform, false, report), hop);
    } catch (error) {
      if (error instanceof LinkLostError || error instanceof HopError) throw error;
      // The host has no room for it, which is no reason to refuse the container.
      return directSender(machine);
    }
  }
}
