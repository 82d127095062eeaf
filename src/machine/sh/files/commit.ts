import { posix } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { EnvhopError } from '../../../base/error.ts';
import { plainLine } from '../../../base/text.ts';
import type { Link } from '../../../link/link.ts';
import { finish } from '../../../link/stream.ts';
import { type Change, wrongKind } from '../../files.ts';
import { commitScript, STALE } from './commit-script.ts';
import { reasonIn } from './errors.ts';

/** A longer script goes by a side stream, so that it cannot hold up the link. */
const INLINE_SCRIPT = 256 << 10;
const MAX_TRIES = 20;

const queues = new WeakMap<Link, Promise<unknown>>();

/**
 * Makes all of the changes that `plan` works out, or none. Plans on one link run one at a time, since any two names
 * may be one file. A plan is made again if something else changed a file between its reading and the writing.
 */
export function changeFiles(link: Link, plan: () => Promise<readonly Change[]>, signal?: AbortSignal): Promise<void> {
  const done = Promise.allSettled([queues.get(link)]).then(async () => {
    for (let tries = 1; ; tries++) {
      const changes = await plan();
      signal?.throwIfAborted();
      if (await commit(link, changes)) return;
      if (tries === MAX_TRIES) throw new EnvhopError('Something else keeps changing the file. Nothing was written.');
      await sleep(Math.random() * 10 * tries);
    }
  });
  queues.set(link, done);
  return done;
}

/** Returns false if a file is no longer as it was read. */
async function commit(link: Link, unordered: readonly Change[]): Promise<boolean> {
  if (unordered.length === 0) return true;
  // Removals come first: a folder may take the name of a file.
  const changes = unordered.toSorted((a, b) => Number(Boolean(a.content)) - Number(Boolean(b.content)));
  for (const change of changes) if (change.content) checkWritable(change);
  const { status, stdout, stderr } = await runWhole(link, commitScript(changes, (await link.open()).facts.scratch));
  if (status === 0 || status === STALE) return status === 0;

  const [, step, kept] = /^(\d+)(.*)\n$/s.exec(stdout.toString()) ?? [];
  const failed = changes[Number(step)];
  if (!failed) throw new EnvhopError(`The write was cut short (exit ${status}). Check the files before repeating it.`);
  const outcome = kept ? `Undoing failed too; the old content is in ${plainLine(kept)}.` : 'Nothing was changed.';
  const verb = failed.content ? 'write' : 'remove';
  throw new EnvhopError(`Cannot ${verb} ${plainLine(failed.entry.path)}: ${reasonIn(stderr)}. ${outcome}`);
}

function checkWritable({ entry: { kind, path, realPath } }: Change): void {
  if (kind !== 'file' && kind !== 'missing') throw wrongKind(path, kind);
  if (realPath.endsWith('/') || realPath.split('/').includes('..') || posix.basename(realPath) === '.') {
    throw new EnvhopError(`${plainLine(path)} cannot name a new file. Give its path plainly.`);
  }
}

async function runWhole(link: Link, script: string) {
  if (script.length <= INLINE_SCRIPT) return link.run(script);
  // If the link breaks on the way, the braces do not close, and nothing runs.
  const stream = await link.stream('exec sh -c \'eval "$(cat)"\'');
  stream.stdin.end(`{ ${script}\n}`);
  return finish(stream);
}
