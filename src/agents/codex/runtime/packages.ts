import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { createReadStream, existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, rename, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { promisify } from 'node:util';
import { EnvhopError, hasCode, messageOf } from '../../../base/error.ts';
import { stateFolder } from '../../../base/folders.ts';
import { plainLine } from '../../../base/text.ts';
import { hostPlatform, type Platform } from './platform.ts';

export interface RuntimeFile {
  /** Inside the runtime's folder. */
  readonly name: string;
  /** On this machine. */
  readonly path: string;
  readonly size: number;
  sha256(): Promise<string>;
}

/** The runtime's files on this machine, for any platform, in exactly the local Codex's version. */
export class Packages {
  readonly #files = new Map<string, Promise<RuntimeFile[]>>();
  readonly #closing = new AbortController();

  constructor(
    readonly version: string,
    /** The local Codex's own package, if its install has one. */
    private readonly ownFolder: string | undefined,
  ) {}

  nameFor(platform: Platform): string {
    return `codex-${this.version}-${platform.npm}${platform.edition === 'agent' ? '-agent' : ''}`;
  }

  filesFor(platform: Platform, report: (progress: string) => void): Promise<RuntimeFile[]> {
    const files = this.#files.get(platform.npm) ?? this.#describe(platform, report);
    this.#files.set(platform.npm, files);
    files.catch(() => this.#files.delete(platform.npm));
    return files;
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.allSettled(this.#files.values());
  }

  async #describe(platform: Platform, report: (progress: string) => void): Promise<RuntimeFile[]> {
    const isWhole = (folder: string) => platform.files.every((name) => existsSync(join(folder, name)));
    const own = platform.npm === hostPlatform()?.npm ? this.ownFolder : undefined;
    const folder = own && isWhole(own) ? own : join(stateFolder(), 'runtimes', this.nameFor(platform));
    if (!isWhole(folder)) {
      report(`fetching Codex ${this.version} for ${platform.npm} from npm`);
      await this.#fetch(platform, folder, isWhole);
    }
    return Promise.all(
      platform.files.map(async (name) => {
        const path = join(folder, name);
        let hash: Promise<string> | undefined;
        const sha256 = () => {
          hash ??= hashOf(path);
          return hash;
        };
        return { name, path, size: (await stat(path)).size, sha256 };
      }),
    );
  }

  /** Through npm, which knows the user's registry and proxy, and checks the package's integrity. */
  async #fetch(platform: Platform, folder: string, isWhole: (folder: string) => boolean): Promise<void> {
    const spec = `@openai/codex@${this.version}-${platform.npm}`;
    await mkdir(join(folder, '..'), { recursive: true, mode: 0o700 });
    const scratch = await mkdtemp(`${folder}.part-`);
    try {
      const { signal } = this.#closing;
      await promisify(execFile)('npm', ['pack', spec, '--ignore-scripts', '--loglevel=error'], {
        cwd: scratch,
        signal,
      });
      const [tarball = ''] = await readdir(scratch);
      const { extract } = await import('tar');
      const members = platform.files.map((name) => `package/vendor/${platform.triple}/${name}`);
      await extract({ file: join(scratch, tarball), cwd: scratch, strip: 3, preserveOwner: false }, members);
      await rm(join(scratch, tarball));
      if (!isWhole(scratch)) throw new Error('the package lacks some of the runtime');
      // Another envhop may have been quicker.
      if (isWhole(folder)) return;
      await rm(folder, { recursive: true, force: true });
      await rename(scratch, folder);
    } catch (error) {
      if (isWhole(folder)) return;
      const cause = hasCode(error, 'ENOENT') ? 'npm is not on PATH' : npmReason(messageOf(error));
      throw new EnvhopError(`cannot fetch ${spec}: ${cause}. Check that \`npm view ${spec}\` works on this machine.`);
    } finally {
      await rm(scratch, { recursive: true, force: true });
    }
  }
}

const npmReason = (output: string): string =>
  plainLine(/^npm (?:error|ERR!) (?!code|syscall|errno)(.*)$/m.exec(output)?.[1] ?? output).replace(/\.$/, '');

async function hashOf(path: string): Promise<string> {
  const hash = createHash('sha256');
  // A file that cannot be read fails its transfer, with a better message.
  await pipeline(createReadStream(path, { highWaterMark: 1 << 20 }), hash).catch(() => {});
  return hash.digest('hex');
}
