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

export interface Download {
  readonly version: string;
  readonly platform: Platform;
  /** What to do if it cannot be fetched. */
  readonly advice: string;
  report(progress: string): void;
  readonly signal?: AbortSignal;
}

const LOCK_STALE_MS = 5000;
const LOCK_RETRY_MS = 200;

/** Fetches a package of Codex's, unless another envhop does so first, and returns its folder. */
export async function download(request: Download): Promise<string> {
  const { version, platform, advice, signal } = request;
  const folder = downloadFolder(version, platform);
  try {
    await mkdir(dirname(folder), { recursive: true, mode: 0o700 });
    const release = await waitForLock(folder, request);
    try {
      if (!hasFiles(folder, platform)) await fetchInto(folder, request);
    } finally {
      await release().catch(dropError('unlocking a download'));
    }
  } catch (error) {
    if (signal?.aborted) throw new EnvhopError('cancelled', `The fetch of Codex ${version} was stopped.`);
    const cause = plainLine(messageOf(error)).replace(/\.$/, '');
    const isFull = hasCode(error, 'ENOSPC', 'EDQUOT');
    const message = `cannot fetch ${specOf(request)}: ${cause}. ${isFull ? `Make room in ${dirname(folder)}.` : advice}`;
    throw new EnvhopError(isFull ? 'no-space' : 'download-failed', message, { cause: error });
  }
  markInUse(folder);
  return folder;
}

const specOf = ({ version, platform }: Download): string => `@openai/codex@${version}-${platform.npm}`;

/** The lock only saves a second download. If it goes stale under a live holder, both finish and one result is kept. */
async function waitForLock(folder: string, { version, report, signal }: Download): Promise<() => Promise<void>> {
  const lockfilePath = join(dirname(folder), `.lock-${basename(folder)}`);
  const onCompromised = dropError('holding the lock of a download');
  for (let tries = 0; ; tries++) {
    try {
      return await lock(folder, { lockfilePath, realpath: false, stale: LOCK_STALE_MS, onCompromised });
    } catch (error) {
      if (!hasCode(error, 'ELOCKED')) throw error;
    }
    if (tries === 0) report(`waiting for another envhop that is fetching Codex ${version}`);
    await sleep(LOCK_RETRY_MS, undefined, { signal });
  }
}

async function fetchInto(folder: string, request: Download): Promise<void> {
  const { version, platform, report, signal } = request;
  await removeAbandonedParts(folder);
  const part = await mkdtemp(`${folder}.part-`);
  markInUse(part);
  try {
    const fetching = `fetching Codex ${version} for ${platform.npm} from npm`;
    report(fetching);
    const onBytes = (bytes: number) => report(`${fetching}: ${megabytes(bytes)} so far`);
    const tarball = await npmPack(specOf(request), part, { onBytes, signal });
    // npm has checked it against the registry's own hash, which is all that is known of other versions.
    if (version === PINNED_VERSION) await checkIntegrity(tarball, PINNED_INTEGRITY.get(platform.npm));
    report(`unpacking Codex ${version}`);
    await unpack(tarball, part, platform);
    await rm(tarball);
    await publish(part, folder, platform);
  } finally {
    await rm(part, { recursive: true, force: true }).catch(dropError('removing an unfinished download'));
  }
}

async function removeAbandonedParts(folder: string): Promise<void> {
  const paths = entriesOf(dirname(folder)).map((name) => join(dirname(folder), name));
  for (const part of paths.filter((path) => path.startsWith(`${folder}.part-`) && !isInUse(path)))
    await rm(part, { recursive: true, force: true }).catch(dropError('removing an abandoned download'));
}

async function checkIntegrity(tarball: string, expected: string | undefined): Promise<void> {
  const hash = createHash('sha512');
  await pipeline(createReadStream(tarball, { highWaterMark: 1 << 20 }), hash);
  if (`sha512-${hash.digest('base64')}` !== expected)
    throw new Error("npm's registry sent a file whose hash is not the one that envhop ships, so it was discarded");
}

async function unpack(tarball: string, folder: string, platform: Platform): Promise<void> {
  const root = `package/vendor/${platform.triple}`;
  const members = platform.edition === 'full' ? [root] : platform.files.map((name) => `${root}/${name}`);
  // Without `strict`, a write that fails is only a warning, and leaves a short file.
  await extract({ file: tarball, cwd: folder, strip: 3, preserveOwner: false, strict: true }, members);
  if (!hasFiles(folder, platform)) throw new Error('the package lacks some of the files of Codex');
}

async function publish(part: string, folder: string, platform: Platform): Promise<void> {
  try {
    await rename(part, folder);
  } catch (error) {
    if (!hasCode(error, 'ENOTEMPTY', 'EEXIST')) throw error;
    // Another envhop was quicker, or a damaged copy is in the way.
    if (hasFiles(folder, platform)) return;
    await rm(folder, { recursive: true, force: true });
    await rename(part, folder);
  }
}
