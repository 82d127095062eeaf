import { setTimeout as sleep } from 'node:timers/promises';
import { inertText } from '../../base/text.ts';
import { dropError } from '../../base/trace.ts';
import { findProject } from '../../workers/project.ts';
import { listWorkers, requireWorker } from '../../workers/state/roster.ts';
import type { Worker } from '../../workers/state/worker.ts';
import { colors } from '../colors.ts';
import { UsageError } from '../usage.ts';

const FOLLOW_MS = 200;

export async function log(
  profile: string | undefined,
  { all, follow }: { all?: true; follow?: true },
): Promise<number> {
  if ((profile === undefined) === (all === undefined)) throw new UsageError('Name one profile, or give --all.');
  const project = await findProject();
  const one = profile === undefined ? undefined : [requireWorker(project, profile)];
  const readers = new Map<string, LogReader>();
  while (process.stdout.writable) {
    const workers = one ?? listWorkers(project, dropError("reading a worker's record"));
    // Asked first, so that nothing written just before a turn ends is missed.
    const expectsMore = follow && workers.some(({ lock }) => lock.holder()?.isAlive);
    const width = Math.max(...workers.map((worker) => worker.profile.length));
    for (const worker of workers) {
      const reader = readers.get(worker.profile) ?? new LogReader(worker);
      readers.set(worker.profile, reader);
      reader.printNew(one ? '' : `${colors.cyan(worker.profile.padEnd(width))} | `);
    }
    if (!expectsMore) break;
    await sleep(FOLLOW_MS);
  }
  return 0;
}

class LogReader {
  readonly #decoder = new TextDecoder();
  #offset = 0;

  constructor(private readonly worker: Worker) {}

  /** With a label, a line that is still being written goes on in another. */
  printNew(label: string): void {
    for (let page = this.#next(); page.length > 0 && process.stdout.writable; page = this.#next()) {
      const text = inertText(this.#decoder.decode(page, { stream: true }));
      const lines = text.replace(/\n$/, '').split('\n');
      process.stdout.write(label ? lines.map((line) => `${label}${line}\n`).join('') : text);
    }
  }

  #next(): Buffer {
    const page = this.worker.log.read(this.#offset);
    this.#offset += page.length;
    return page;
  }
}
