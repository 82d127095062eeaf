// Downloads go through the user's own npm, which knows their registry, proxy, certificates and login.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { EnvhopError } from '../../../base/error.ts';
import { lastLine } from '../../../base/text.ts';
import { dropError, trace, traceDropped } from '../../../base/trace.ts';
import { entriesOf } from './downloads.ts';

interface PackOptions {
  onBytes(bytes: number): void;
  readonly signal: AbortSignal | undefined;
}

const PROGRESS_MS = 1000;

/** Saves a package's tarball in `folder`, and returns its path. */
export async function npmPack(spec: string, folder: string, { onBytes, signal }: PackOptions): Promise<string> {
  // In that folder, so that no .npmrc of a project that the user happens to be in chooses the registry.
  const npm = (...args: string[]) => {
    trace('client', { program: 'npm' });
    return execa('npm', args, { cwd: folder, stdin: 'ignore', cancelSignal: signal, reject: false });
  };
  const stopWatching = watchCache(async () => (await npm('config', 'get', 'cache')).stdout, onBytes);
  const flags = ['--pack-destination', folder, '--dry-run=false', '--ignore-scripts', '--loglevel=error'];
  const { failed, code, stderr, shortMessage } = await npm('pack', spec, ...flags).finally(stopWatching);
  if (code === 'ENOENT') throw new EnvhopError('missing-program', 'npm is not on PATH');
  if (failed) throw new EnvhopError('failed', reasonIn(stderr) || shortMessage || 'npm failed');
  const tarball = entriesOf(folder).find((name) => name.endsWith('.tgz'));
  if (!tarball) throw new EnvhopError('bad-reply', 'npm saved no tarball');
  return join(folder, tarball);
}

const reasonIn = (stderr: string): string =>
  /^npm (?:error|ERR!) (?!code|syscall|errno)(.*)$/m.exec(stderr)?.[1] ?? lastLine(stderr);

/** npm reports no progress, but a download grows in its cache's temporary folder. If that moves, only the count is lost. */
function watchCache(findCache: () => Promise<string>, onBytes: (bytes: number) => void): () => void {
  const started = Date.now();
  let cache: Promise<string | undefined> | undefined;
  let reported = 0;
  const timer = setInterval(async () => {
    cache ??= findCache().catch(dropError("finding npm's cache"));
    const folder = await cache;
    const bytes = folder ? largestFileSince(started, join(folder, '_cacache/tmp')) : 0;
    if (bytes > reported) onBytes(bytes);
    reported = Math.max(reported, bytes);
  }, PROGRESS_MS);
  return () => {
    clearInterval(timer);
    reported = Infinity;
  };
}

function largestFileSince(time: number, folder: string): number {
  try {
    const files = entriesOf(folder).map((name) => statSync(join(folder, name), { throwIfNoEntry: false }));
    return Math.max(0, ...files.map((stats) => (stats?.isFile() && stats.mtimeMs >= time ? stats.size : 0)));
  } catch (error) {
    traceDropped("measuring npm's download", error);
    return 0;
  }
}
