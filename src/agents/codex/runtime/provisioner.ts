import { EnvhopError, hasCode } from '../../../base/error.ts';
import { traceDropped } from '../../../base/trace.ts';
import type { Target } from '../../../hops/target.ts';
import { checkNamespaces, tryBwrap, trySentBwrap } from '../../../machine/bwrap.ts';
import { HopError } from '../../../machine/machine.ts';
import type { Machines } from '../../../machine/machines.ts';
import { type CachedProgram, lookUpProgram, ProgramCache, type Report } from '../../../machine/program-cache.ts';
import type { Packages } from './packages.ts';
import { BWRAP, type Edition, type Platform, platformOf } from './platform.ts';
import { InstallError } from './runtime.ts';
import { firstSentence } from './sandbox-probe.ts';

/** Puts Codex's runtime into targets. */
export class Provisioner {
  readonly #cache: ProgramCache;

  constructor(
    private readonly machines: Machines,
    private readonly packages: Packages,
    private readonly edition: Edition = 'runtime',
  ) {
    this.#cache = new ProgramCache(machines);
  }

  /** Returns the runtime's folder in the target, installing it if need be. */
  provide(target: Target, report: Report): Promise<string> {
    return this.#onPlatformOf(target, (platform) => this.#cache.provide(target, this.#programFor(platform), report));
  }

  /** Says why the runtime's sandbox could not run in the target, without sending the runtime. */
  async foreseeSandboxProblem(target: Target, report: Report): Promise<string | undefined> {
    const problem = await this.#onPlatformOf(target, (platform) => this.#bwrapProblem(target, platform, report));
    return problem && firstSentence(problem);
  }

  /** On Linux the sandbox depends only on whether `bwrap` runs. What costs a download comes last. */
  async #bwrapProblem(target: Target, platform: Platform, report: Report): Promise<string | undefined> {
    if (!platform.npm.startsWith('linux')) return undefined;
    const machine = this.machines.to(target);
    // Codex prefers the target's own, which on Ubuntu is the only one that AppArmor lets work.
    const ownProblem = await tryBwrap(machine, 'bwrap');
    if (!ownProblem || !platform.files.includes(BWRAP)) return ownProblem;
    const program = this.#programFor(platform);
    const [found, refusal] = await Promise.all([lookUpProgram(machine, program), checkNamespaces(machine)]);
    if (found.folder !== undefined) return tryBwrap(machine, `${found.folder}/${BWRAP}`);
    if (refusal) return refusal;
    found.rootFor();
    const file = (await program.files(report)).find(({ name }) => name === BWRAP);
    return file && trySentBwrap(machine, file.path, found.rootFor(file.size));
  }

  #programFor(platform: Platform): CachedProgram {
    return {
      name: this.packages.nameFor(platform),
      label: 'the runtime',
      fileNames: platform.files,
      files: (report) => this.packages.filesFor(platform, report),
    };
  }

  async #onPlatformOf<Result>(target: Target, work: (platform: Platform) => Promise<Result>): Promise<Result> {
    const { os, cpu } = (await this.machines.to(target).open()).facts;
    try {
      const platform = platformOf(os, cpu, this.edition);
      if (!platform) throw noBuild(os ? `${os} on ${cpu}` : 'a system without uname');
      return await work(platform).catch((error: unknown) => {
        const onDisk = hasCode(error, 'download-failed') && this.packages.fallbackFor(platform);
        if (!onDisk) throw error;
        traceDropped("downloading Codex's runtime", error);
        return work(onDisk);
      });
    } catch (error) {
      if (!(error instanceof EnvhopError) || error instanceof HopError) throw error;
      const cause = error.code === 'link-lost' ? 'the link kept breaking. Switch again to go on.' : error.message;
      throw new InstallError(error.code, `Cannot install Codex's runtime in ${target.id}: ${cause}`, { cause: error });
    }
  }
}

const noBuild = (system: string): EnvhopError =>
  new EnvhopError('unsupported', `Codex has no build for ${system}. Use a Linux or macOS target on x86-64 or arm64.`);
