import { createHash } from 'node:crypto';
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { piecesOf } from '../../../base/file-pieces.ts';
import { traceDropped } from '../../../base/trace.ts';
import { isNativeProgram, writeBareManifest } from '../install/bare.ts';
import { downloadFolder, hasFiles, markInUse, packageName } from '../install/downloads.ts';
import { PINNED_VERSION } from '../install/pinned.ts';
import { findPinnedPackage } from '../install/pinned-package.ts';
import { hostPlatform, MANIFEST, type Platform, PROGRAM } from './platform.ts';

export interface RuntimeFile {
  /** Inside the runtime's folder. */
  readonly name: string;
  /** On this machine. */
  readonly path: string;
  readonly size: number;
  sha256(): Promise<string>;
}

type Report = (progress: string) => void;

/** The runtime's files on this machine, for any platform, in exactly the local Codex's version. */
export class Packages {
  readonly #files = new Map<string, Promise<RuntimeFile[]>>();
  readonly #closing = new AbortController();

  constructor(
    readonly version: string,
    /** The local Codex's own package, if its install has one. */
    private readonly ownFolder: string | undefined,
    /** The local Codex's command, which may be the native program with nothing beside it. */
    private readonly ownCommand?: string,
  ) {}

  nameFor(platform: Platform): string {
    return packageName(this.version, platform);
  }

  /** Fetches them only if they are nowhere on this machine. */
  filesFor(platform: Platform, report: Report): Promise<RuntimeFile[]> {
    const name = this.nameFor(platform);
    const files =
      this.#files.get(name) ??
      this.#describe(platform, report).catch((error) => {
        // With a fallback at hand, no later switch waits for npm to fail again.
        if (!this.fallbackFor(platform)) this.#files.delete(name);
        throw error;
      });
    this.#files.set(name, files);
    return files;
  }

  /** What can stand in for a runtime that cannot be fetched: the local program alone, if it runs on that platform. */
  fallbackFor({ edition, npm }: Platform): Platform | undefined {
    const bare = hostPlatform('bare');
    const fits = edition === 'runtime' && npm === bare?.npm;
    return fits && this.ownCommand && isNativeProgram(this.ownCommand) ? bare : undefined;
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.allSettled(this.#files.values());
  }

  async #describe(platform: Platform, report: Report): Promise<RuntimeFile[]> {
    if (platform.edition === 'bare' && this.ownCommand) {
      const manifest = await writeBareManifest(this.version, platform);
      return Promise.all([describeFile(MANIFEST, manifest), describeFile(PROGRAM, this.ownCommand)]);
    }
    const folder = this.#findOnDisk(platform) ?? (await this.#fetch(platform, report));
    return Promise.all(platform.files.map((name) => describeFile(name, join(folder, name))));
  }

  #findOnDisk(platform: Platform): string | undefined {
    const isWhole = (folder: string | undefined) => folder !== undefined && hasFiles(folder, platform);
    if (platform.npm === hostPlatform()?.npm) {
      if (isWhole(this.ownFolder)) return this.ownFolder;
      const pinned = this.version === PINNED_VERSION ? findPinnedPackage() : undefined;
      if (isWhole(pinned)) return pinned;
    }
    const fetched = [platform.edition, 'agent' as const]
      .map((edition) => downloadFolder(this.version, { ...platform, edition }))
      .find(isWhole);
    if (fetched) markInUse(fetched);
    return fetched;
  }

  async #fetch(platform: Platform, report: Report): Promise<string> {
    const { version } = this;
    const ahead = version === PINNED_VERSION && platform.npm === hostPlatform()?.npm;
    const advice = ahead
      ? 'Run `envhop doctor --fetch` on this machine when npm can reach its registry.'
      : `Check that \`npm view @openai/codex@${version}-${platform.npm}\` works on this machine.`;
    const { download } = await import('../install/download.ts');
    return download({ version, platform, advice, report, signal: this.#closing.signal });
  }
}

export async function describeFile(name: string, path: string): Promise<RuntimeFile> {
  let hash: Promise<string> | undefined;
  const sha256 = () => {
    hash ??= hashOf(path);
    return hash;
  };
  return { name, path, size: (await stat(path)).size, sha256 };
}

async function hashOf(path: string): Promise<string> {
  const hash = createHash('sha256');
  try {
    for await (const piece of piecesOf(path)) hash.update(piece);
  } catch (error) {
    // A file that cannot be read fails its transfer, with a better message.
    traceDropped('hashing a runtime file', error);
  }
  return hash.digest('hex');
}
