import { posix } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { EnvhopError } from '../../../base/error.ts';
import { newNonce } from '../../../base/nonce.ts';
import { printfWord } from '../../../base/quote.ts';
import { plainLine } from '../../../base/text.ts';
import type { Link } from '../../../link/link.ts';
import { finish } from '../../../link/stream.ts';
import { type Change, wrongKind } from '../../files.ts';
import { cannot } from '../files/errors.ts';
import CALL_COMMIT from './call-commit.sh';
import { sumFor } from './checksum.ts';
import COMMIT from './commit.sh';
import DEFINE_COMMIT from './define-commit.sh';
import type { Recovery } from './recovery.ts';
import { outcomeOfFailure, parseReports } from './reports.ts';

/** More content goes by a side stream, so that it neither holds up the link nor lies in a shell's memory. */
const INLINE_CHARACTERS = 256 << 10;
/** With each byte escaped, this still fits into one argument where `printf` is a program. */
const PIECE_BYTES = 30_000;
const RETRY_SECONDS = 30;
const MAX_PAUSE_MS = 100;

/** commit.sh's exit statuses. */
const [DONE, STALE, MUST_RECOVER] = [0, 3, 4];

interface Step {
  readonly how: 'create' | 'replace' | 'remove';
  readonly file: string;
  readonly folder: string;
  readonly change: Change;
}

export const newChangeId = (): string => newNonce().slice(0, 8);

/**
 * Makes all of the changes that `plan` works out, or none. A plan is made again if something else changed a file between
 * its reading and the writing.
 */
export async function changeFiles(
  link: Link,
  recovery: Recovery,
  plan: () => Promise<readonly Change[]>,
  signal?: AbortSignal,
): Promise<void> {
  void recovery.start();
  const deadline = performance.now() + RETRY_SECONDS * 1000;
  let hasRecovered = false;
  for (let tries = 1; ; tries++) {
    const [, changes] = await Promise.all([defineCommit(link), plan()]);
    const steps = stepsOf(changes);
    if (steps.length === 0) return;
    const checksum = await recovery.once();
    signal?.throwIfAborted();
    const status = await commit(link, steps, checksum, !hasRecovered);
    if (status === DONE) return;
    if (tries > 2 && performance.now() > deadline) {
      throw new EnvhopError(
        'busy',
        `Something else has kept changing the file for ${RETRY_SECONDS} s. Nothing was written.`,
      );
    }
    hasRecovered = status === MUST_RECOVER;
    await (hasRecovered ? recovery.run() : sleep(Math.random() * Math.min(10 * tries, MAX_PAUSE_MS)));
  }
}

const defined = new WeakMap<Link, Promise<unknown>>();

function defineCommit(link: Link): Promise<unknown> {
  const defining = defined.get(link) ?? link.open().then(({ shell }) => shell.runInPlace(DEFINE_COMMIT, [COMMIT.text]));
  defined.set(link, defining);
  return defining;
}

/** In the order of their locks. Within a folder removals come first, since a folder may take the name of a file. */
function stepsOf(changes: readonly Change[]): Step[] {
  const order = ({ folder, how }: Step) => `${folder}\0${how === 'remove' ? 0 : 1}`;
  return changes.map(stepOf).sort((a, b) => Number(order(a) > order(b)) - Number(order(a) < order(b)));
}

function stepOf(change: Change): Step {
  const { kind, path, realPath, ownPath, folder } = change.entry;
  const withoutSlash = (name: string) => name.replace(/\/$/, '');
  if (!change.content) return { how: 'remove', file: ownPath, folder: withoutSlash(posix.dirname(ownPath)), change };
  if (kind !== 'file' && kind !== 'missing') throw wrongKind(path, kind);
  if (realPath.endsWith('/') || realPath.split('/').includes('..') || posix.basename(realPath) === '.') {
    throw new EnvhopError('invalid-input', `${plainLine(path)} cannot name a new file. Give its path plainly.`);
  }
  return { how: kind === 'file' ? 'replace' : 'create', file: realPath, folder: withoutSlash(folder), change };
}

async function commit(link: Link, steps: readonly Step[], checksum: string, check: boolean): Promise<number> {
  const fields = steps.flatMap(({ how, file, folder, change: { entry, model = '' } }) => {
    // A link that is removed does not have the content that was read through it.
    const sum = entry.content && file === entry.realPath ? sumFor(checksum, entry.content) : '';
    return [how, file, folder, sum, how === 'create' ? model : ''];
  });
  const argumentsFor = (bytes: string) => [newChangeId(), check ? 'yes' : '', bytes, ...fields, '--'];
  const { status, stdout, stderr } = await send(
    link,
    argumentsFor,
    steps.map(({ change }) => change.content),
  );
  if (status === DONE || status === STALE || (check && status === MUST_RECOVER)) return status;

  const reports = parseReports(stdout);
  const failed = steps[Number(reports.find(({ word }) => word === 'failed')?.text) - 1];
  if (!failed) {
    throw new EnvhopError('failed', `The write was cut short (exit ${status}). Check the files before repeating it.`);
  }
  throw cannot(
    failed.how === 'remove' ? 'remove' : 'write',
    failed.change.entry.path,
    stderr,
    outcomeOfFailure(reports),
  );
}

async function send(link: Link, argumentsFor: (bytes: string) => string[], contents: readonly (Buffer | undefined)[]) {
  const parts = contents.flatMap((content, index) => (content?.length ? { step: String(index + 1), content } : []));
  const bytes = parts.reduce((sum, { content }) => sum + content.length, 0);
  if (bytes <= INLINE_CHARACTERS) {
    const pieces = parts.flatMap(({ step, content }) => formatsOf(content).flatMap((format) => [step, format]));
    if (pieces.join('').length <= INLINE_CHARACTERS) return link.run(CALL_COMMIT, [...argumentsFor(''), ...pieces]);
  }
  const lengths = parts.flatMap(({ step, content }) => [step, String(content.length)]);
  const stream = await link.stream(COMMIT, [...argumentsFor(String(bytes)), ...lengths]);
  for (const { content } of parts) stream.stdin.write(content);
  stream.stdin.end();
  return finish(stream).finally(stream.destroy);
}

function formatsOf(content: Buffer): string[] {
  const formats = [];
  for (let start = 0, end = 0; start < content.length; start = end) {
    end = start + PIECE_BYTES;
    // A piece that ends inside a character would not be UTF-8, and would all be escaped.
    for (let back = 0; back < 3 && ((content[end] ?? 0) & 0xc0) === 0x80; back++) end--;
    formats.push(printfWord(content.subarray(start, end)).slice(1, -1));
  }
  return formats;
}
