import { setInterval as every, setTimeout as sleep } from 'node:timers/promises';
import { lastLine, megabytes } from '../../../base/text.ts';
import type { Machine } from '../../../machine/machine.ts';
import type { RuntimeFile } from './packages.ts';
import { BEAT, CLAIM, HASH, LOOK, PUBLISH } from './scripts.ts';
import { expectSuccess, type Sender, StepError } from './senders.ts';

export interface Transfer {
  readonly machine: Machine;
  /** Where the runtime is to be. */
  readonly folder: string;
  /** Names this installer's unfinished copy. */
  readonly owner: string;
  readonly files: readonly RuntimeFile[];
  readonly send: Sender;
  report(progress: string): void;
}

export class CorruptError extends StepError {}

const BEAT_MS = 500;
/** Another installer whose transfer shows no sign of life for this long is gone. */
const ABANDONED_MS = 6000;

/** Brings the runtime into `folder`, going on from whatever an earlier try left. */
export async function transfer(job: Transfer): Promise<void> {
  const { machine, folder, files } = job;
  const abandoned = await awaitTurn(job);
  if (abandoned === 'installed') return;

  const part = `${folder}.part.${job.owner}`;
  const names = files.map((file) => file.name);
  const stop = new AbortController();
  const onStream = async (script: string, args: string[]) =>
    expectSuccess(await machine.link.stream(script, args), stop.signal);
  void beat(job, part, stop);
  try {
    const sizes = numbers(await onStream(CLAIM, [part, abandoned ? `${folder}.part.${abandoned}` : '', ...names]));
    for (const [index, file] of files.entries()) {
      const offset = sizes[index] ?? 0;
      if (offset < file.size) await job.send(file, offset, `${part}/${file.name}`, stop.signal);
    }
    // Both ends hash at the same time, and neither takes a core from the transfer.
    const expected = Promise.all(files.map((file) => file.sha256()));
    const hashes = (await onStream(HASH, [part, ...names])).match(/^[0-9a-f]{64}/gm) ?? [];
    if (hashes.join() !== (await expected).join()) {
      throw new CorruptError('the copy does not match its hash, so the disk or the link changes bytes');
    }
    stop.abort();
    const { status, stderr } = await machine.link.run(PUBLISH, [part, folder, ...names]);
    if (status !== 0) throw new StepError(lastLine(stderr));
  } catch (error) {
    stop.abort();
    // After a broken link the part is kept, to go on from. After a refusal it would only fill the disk.
    if (!(error instanceof StepError)) throw error;
    await machine.link.run('rm -rf "$1"', [part]);
    // Another installer took the same abandoned part first, or took this one for abandoned.
    const rival = /^\w+/.exec(await look(job))?.[0];
    if (rival !== undefined && rival !== abandoned && rival !== job.owner) return transfer(job);
    throw error;
  } finally {
    stop.abort();
  }
}

/** Waits out another installer. Returns the owner of a transfer to take over, if there is one. */
async function awaitTurn(job: Transfer): Promise<string | undefined> {
  const { owner, report } = job;
  let last = { seen: '', at: 0 };
  for (;;) {
    const seen = await look(job);
    const other = /^\w+/.exec(seen)?.[0];
    if (other === undefined || other === 'installed' || other === owner) return other;
    if (seen !== last.seen) last = { seen, at: Date.now() };
    else if (Date.now() - last.at > ABANDONED_MS) return other;
    report('waiting for another copy of the runtime');
    await sleep(BEAT_MS);
  }
}

async function look({ machine, folder, owner, files }: Transfer): Promise<string> {
  return (await machine.link.run(LOOK, [folder, owner, ...files.map((file) => file.name)])).stdout.toString();
}

/** Reports the bytes that have really arrived, and ends the transfer's streams if the link fails. */
async function beat({ machine, files, report }: Transfer, part: string, stop: AbortController): Promise<void> {
  const total = sum(files.map((file) => file.size));
  try {
    for await (const _ of every(BEAT_MS, undefined, { signal: stop.signal })) {
      const { stdout } = await machine.link.run(BEAT, [part, String(Date.now()), ...files.map((file) => file.name)]);
      const percent = Math.floor((100 * sum(numbers(stdout.toString()))) / total);
      if (stop.signal.aborted) return;
      report(percent < 100 ? `copying the runtime, ${percent}% of ${megabytes(total)}` : 'checking the runtime');
    }
  } catch {
    stop.abort();
  }
}

const numbers = (text: string): number[] => (text.match(/\d+/g) ?? []).map(Number);

export const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);
