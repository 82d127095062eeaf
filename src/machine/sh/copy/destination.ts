import { outcomeOfFailure, type Report, recoveryNotes, shownPath } from '../changes/reports.ts';
import type { End } from './end.ts';

const MAX_REPORTS = 10_000;

/** Follows what receive.sh reports. */
export class Destination {
  readonly #reports: Report[] = [];
  readonly #warned = new Set<string>();

  constructor(
    private readonly receiver: End,
    private readonly warn: (sentence: string) => void,
  ) {}

  /** Waits until the content may be sent. */
  async ready(sourceIsRepository: boolean): Promise<{ path: string; stage: string; keepsHoles: boolean }> {
    for (let report = await this.#next(); report?.word !== 'ready'; report = await this.#next()) {
      if (report) continue;
      await this.receiver.succeeded();
      throw this.receiver.malformed();
    }
    for (const note of recoveryNotes(this.#reports)) this.warn(note);
    const reports = this.#reports.splice(0);
    const textOf = (wanted: string) => reports.find(({ word }) => word === wanted)?.text;
    const repository = textOf('repository');
    if (sourceIsRepository && repository) this.#warnOfRepository(repository);
    return { path: textOf('ready') ?? '', stage: textOf('stage') ?? '', keepsHoles: textOf('holes') !== undefined };
  }

  /** Waits until the copy is in place. */
  async done(): Promise<void> {
    for (let report = await this.#next(); report; report = await this.#next()) {
      if (report.word === 'repository') this.#warnOfRepository(report.text);
    }
    await this.receiver.succeeded();
  }

  /** What a failure has left there. */
  get outcome(): string {
    if (!this.#reports.some(({ word }) => word === 'merging')) return outcomeOfFailure(this.#reports);
    return 'Some files may be new and some old. Copy again once that is mended.';
  }

  async #next(): Promise<Report | undefined> {
    const report = await this.receiver.report();
    if (report && this.#reports.push(report) > MAX_REPORTS) throw this.receiver.malformed();
    return report;
  }

  #warnOfRepository(path: string): void {
    if (this.#warned.has(path)) return;
    this.#warned.add(path);
    this.warn(
      `The copy overwrites the branches and index in ${shownPath(path)}. ` +
        'Commits that only that repository has will be on no branch; `git fsck --lost-found` lists them.',
    );
  }
}
