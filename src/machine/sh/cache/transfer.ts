import { setInterval as every, setTimeout as sleep } from 'node:timers/promises';
import { hasCode } from '../../../base/error.ts';
import type { Script } from '../../../base/script.ts';
import { megabytes } from '../../../base/text.ts';
import type { Machine } from '../../machine.ts';
import BEGIN_COPY from './begin-copy.sh';
import FINISH_COPY from './finish-copy.sh';
import HASH from './hash.sh';
import HEARTBEAT from './heartbeat.sh';
import INSTALL_STATUS from './install-status.sh';
import type { Sender } from './senders.ts';
import { type LocalFile, outputOf, stepFailed, totalSize } from './steps.ts';

export interface Transfer {
  readonly machine: Machine;
  /** Where the program is to be. */
  readonly folder: string;
  /** Names this installer's unfinished copy. */
  readonly owner: string;
  readonly files: readonly LocalFile[];
  readonly send: Sender;
  /** What progress calls the program. */
  readonly label: string;
  report(progress: string): void;
}

interface Status {
  readonly installed: boolean;
  /** Whose unfinished copy lies there, if any does. */
  readonly owner: string | undefined;
  /** Changes for as long as that owner lives. */
  readonly stamp: string;
}

const HEARTBEAT_MS = 500;
/** Another installer whose copy shows no sign of life for this long is gone. */
const ABANDONED_MS = 6000;

/** Brings the files into `folder`, going on from whatever an earlier try left. */
export async function transfer(job: Transfer): Promise<void> {
  const before = await awaitTurn(job);
  if (before.installed) return;
  try {
    await copy(job, before.owner);
  } catch (error) {
    // After a broken link the copy is kept, to go on from. After a failed step it would only fill the disk.
    if (!hasCode(error, 'failed', 'no-space', 'bad-reply')) throw error;
    await job.machine.run(['rm', '-rf', partOf(job, job.owner)]);
    // Another installer took the same abandoned copy first, or took this one for abandoned.
    const { installed, owner } = await statusOf(job);
    if (installed || ![undefined, before.owner, job.owner].includes(owner)) return transfer(job);
    throw error;
  }
}

/** Waits for another installer to finish or to fall silent. */
async function awaitTurn(job: Transfer): Promise<Status> {
  for (let last = { stamp: '', at: 0 }; ; await sleep(HEARTBEAT_MS)) {
    const status = await statusOf(job);
    if (status.owner === undefined || status.owner === job.owner) return status;
    if (status.stamp !== last.stamp) last = { stamp: status.stamp, at: Date.now() };
    else if (Date.now() - last.at > ABANDONED_MS) return status;
    job.report(`waiting for another copy of ${job.label}`);
  }
}

async function statusOf(job: Transfer): Promise<Status> {
  const stamp = (await job.machine.run(withFiles(job, INSTALL_STATUS, job.folder, job.owner))).stdout.toString();
  const installed = stamp === 'installed\n';
  return { installed, owner: installed ? undefined : /^\w+/.exec(stamp)?.[0], stamp };
}

async function copy(job: Transfer, abandonedBy: string | undefined): Promise<void> {
  const { machine, files } = job;
  const part = partOf(job, job.owner);
  const stop = new AbortController();
  const { signal } = stop;
  const longStep = async (script: Script, ...args: string[]) =>
    outputOf(await machine.runLong(withFiles(job, script, ...args), { signal }));
  // A stream on a dead link would wait for ever.
  sendHeartbeats(job, signal).catch((error: unknown) => stop.abort(error));
  try {
    // Only taking over a copy can be slow, and is worth a stream of its own.
    const begun = abandonedBy
      ? await longStep(BEGIN_COPY, part, partOf(job, abandonedBy))
      : outputOf(await machine.run(withFiles(job, BEGIN_COPY, part, '')));
    const sizes = numbers(begun);
    for (const [index, file] of files.entries()) {
      const offset = sizes[index] ?? 0;
      if (offset < file.size || file.size === 0) await job.send(file, offset, `${part}/${file.name}`, signal);
    }
    // Both ends hash at the same time, and neither takes a core from the transfer.
    const [hashes, ...expected] = await Promise.all([longStep(HASH, part), ...files.map((file) => file.sha256())]);
    if (hashes.match(/^[0-9a-f]{64}/gm)?.join() !== expected.join())
      throw stepFailed('bad-reply', 'the copy does not match its hash, so the disk or the link changes bytes');
  } finally {
    stop.abort();
  }
  outputOf(await machine.run(withFiles(job, FINISH_COPY, part, job.folder)));
}

/** Also reports the bytes that have really arrived. */
async function sendHeartbeats(job: Transfer, signal: AbortSignal): Promise<void> {
  const total = totalSize(job.files);
  for await (const _ of every(HEARTBEAT_MS, undefined, { signal })) {
    const { stdout } = await job.machine.run(withFiles(job, HEARTBEAT, partOf(job, job.owner), String(Date.now())));
    const arrived = numbers(stdout.toString()).reduce((sum, size) => sum + size, 0);
    const percent = Math.floor((100 * arrived) / total);
    if (signal.aborted) return;
    job.report(percent < 100 ? `copying ${job.label}, ${percent}% of ${megabytes(total)}` : `checking ${job.label}`);
  }
}

const partOf = ({ folder }: Transfer, owner: string): string => `${folder}.part.${owner}`;

const withFiles = ({ files }: Transfer, script: Script, ...args: string[]) => ({
  script,
  args: [...args, ...files.map((file) => file.name)],
});

const numbers = (text: string): number[] => (text.match(/\d+/g) ?? []).map(Number);
