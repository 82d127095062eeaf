import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { lock } from 'proper-lockfile';
import { extract } from 'tar';
import { EnvhopError, hasCode, messageOf } from '../../../base/error.ts';
import { megabytes, plainLine } from '../../../base/text.ts';
import { dropError } from '../../../base/trace.ts';
import type { Platform } from '../runtime/platform.ts';
import { downloadFolder, entriesOf, hasFiles, isInUse, markInUse } from './downloads.ts';
import { npmPack } from './npm.ts';
import { PINNED_INTEGRITY, PINNED_VERSION } from './pinned.ts';

/** An agent's build for one platform, as npm has it. */
export interface Build {
  /** The agent and its version, such as "Codex 1.2.3". */
  readonly label: string;
  /** npm's name for the platform. */
  readonly platform: string;
  readonly spec: string;
  readonly integrity?: string | undefined;
  /** The folder in the tarball that is unpacked: all of it, or only `files`. */
  readonly root: string;
  readonly unpacksAll?: boolean;
  readonly files: readonly string[];
  /** Where it is kept on this machine. */
  readonly folder: string;
}

interface DownloadOptions {
  /** What to do if it cannot be fetched. */
  readonly advice: string;
  report(progress: string): void;
  readonly signal?: AbortSignal;
}

const LOCK_STALE_MS = 5000;
const LOCK_RETRY_MS = 200;

export function download(request: DownloadOptions & { version: string; platform: Platform }): Promise<string> {
  const { version, platform } = request;
  const build = {
    label: `Codex ${version}`,
    platform: platform.npm,
    spec: `@openai/codex@${version}-${platform.npm}`,
    // npm checks it against the registry's own hash, which is all that is known of other versions.
    integrity: version === PINNED_VERSION ? (PINNED_INTEGRITY.get(platform.npm) ?? '') : undefined,
    root: `package/vendor/${platform.triple}`,
    unpacksAll: platform.edition === 'full',
    files: platform.files,
    folder: downloadFolder(version, platform),
  };
  return downloadBuild(build, request);
}

/** Fetches a build, unless another envhop does so first, and returns its folder. */
export async function downloadBuild(build: Build, options: DownloadOptions): Promise<string> {
  const { label, spec, folder } = build;
  const { advice, signal } = options;
  try {
    await mkdir(dirname(folder), { recursive: true, mode: 0o700 });
    const release = await waitForLock(build, options);
    try {
      if (!hasFiles(folder, build)) await fetchBuild(build, options);
    } finally {
      await release().catch(dropError('unlocking a download'));
    }
  } catch (error) {
    if (signal?.aborted) throw new EnvhopError('cancelled', `The fetch of ${label} was stopped.`);
    const cause = plainLine(messageOf(error)).replace(/\.$/, '');
    const isFull = hasCode(error, 'ENOSPC', 'EDQUOT');
    const message = `cannot fetch ${spec}: ${cause}. ${isFull ? `Make room in ${dirname(folder)}.` : advice}`;
    throw new EnvhopError(isFull ? 'no-space' : 'download-failed', message, { cause: error });
  }
  markInUse(folder);
  return folder;
}

/** The lock only saves a second download. If it goes stale under a live holder, both finish and one result is kept. */
async function waitForLock(
  { folder, label }: Build,
  { report, signal }: DownloadOptions,
): Promise<() => Promise<void>> {
  const lockfilePath = join(dirname(folder), `.lock-${basename(folder)}`);
  const onCompromised = dropError('holding the lock of a download');
  for (let tries = 0; ; tries++) {
    try {
      return await lock(folder, { lockfilePath, realpath: false, stale: LOCK_STALE_MS, onCompromised });
    } catch (error) {
      if (!hasCode(error, 'ELOCKED')) throw error;
    }
    if (tries === 0) report(`waiting for another envhop that is fetching ${label}`);
    await sleep(LOCK_RETRY_MS, undefined, { signal });
  }
}

async function fetchBuild(build: Build, { report, signal }: DownloadOptions): Promise<void> {
  const { label, platform, spec, integrity, folder } = build;
  await removeAbandonedParts(folder);
  const part = await mkdtemp(`${folder}.part-`);
  markInUse(part);
  try {
    const fetching = `fetching ${label} for ${platform} from npm`;
    report(fetching);
    const onBytes = (bytes: number) => report(`${fetching}: ${megabytes(bytes)} so far`);
    const tarball = await npmPack(spec, part, { onBytes, signal });
    if (integrity !== undefined) await checkIntegrity(tarball, integrity);
    report(`unpacking ${label}`);
    await unpack(tarball, part, build);
    await rm(tarball);
    await publish(part, build);
  } finally {
    await rm(part, { recursive: true, force: true }).catch(dropError('removing an unfinished download'));
  }
}

async function removeAbandonedParts(folder: string): Promise<void> {
  const paths = entriesOf(dirname(folder)).map((name) => join(dirname(folder), name));
  for (const part of paths.filter((path) => path.startsWith(`${folder}.part-`) && !isInUse(path)))
    await rm(part, { recursive: true, force: true }).catch(dropError('removing an abandoned download'));
}

async function checkIntegrity(tarball: string, expected: string): Promise<void> {
  const hash = createHash('sha512');
  await pipeline(createReadStream(tarball, { highWaterMark: 1 << 20 }), hash);
  if (`sha512-${hash.digest('base64')}` !== expected)
    throw new Error("npm's registry sent a file whose hash is not the one that envhop ships, so it was discarded");
}

async function unpack(tarball: string, folder: string, build: Build): Promise<void> {
  const { root, files, unpacksAll } = build;
  const members = unpacksAll ? [root] : files.map((name) => `${root}/${name}`);
  const strip = root.split('/').length;
  // Without `strict`, a write that fails is only a warning, and leaves a short file.
  await extract({ file: tarball, cwd: folder, strip, preserveOwner: false, strict: true }, members);
  if (!hasFiles(folder, build)) throw new Error(`the package lacks some of the files of ${build.label}`);
}

async function publish(part: string, build: Build): Promise<void> {
  const { folder } = build;
  try {
    await rename(part, folder);
  } catch (error) {
    if (!hasCode(error, 'ENOTEMPTY', 'EEXIST')) throw error;
    // Another envhop was quicker, or a damaged copy is in the way.
    if (hasFiles(folder, build)) return;
    await rm(folder, { recursive: true, force: true });
    await rename(part, folder);
  }
}
