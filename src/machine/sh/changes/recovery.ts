import { dropError } from '../../../base/trace.ts';
import type { Link } from '../../../link/link.ts';
import type { Leftover } from '../../files.ts';
import { describe } from '../files/read.ts';
import LEFTOVERS from './leftovers.sh';
import RECOVER from './recover.sh';
import { parseReports, recoveryNotes } from './reports.ts';

/** It may have a large file to overwrite, or a large folder to remove. */
const RECOVERY_SECONDS = 900;

/** Finishes or undoes the changes in one link's target that were killed halfway. */
export class Recovery {
  #first: Promise<string> | undefined;
  readonly #notes: string[] = [];

  constructor(private readonly link: Link) {}

  /** Recovers, unless this link has. Resolves to the target's command for checksums. */
  once(): Promise<string> {
    this.#first ??= this.run();
    return this.#first;
  }

  /** The link answers in order, so nothing that is asked later has to wait for this. */
  async start(): Promise<void> {
    await this.once().catch(dropError('recovering interrupted changes'));
  }

  async run(): Promise<string> {
    const reports = parseReports((await this.link.run(RECOVER, [], RECOVERY_SECONDS)).stdout);
    this.#notes.push(...recoveryNotes(reports));
    return reports.find(({ word }) => word === 'checksum')?.text ?? '';
  }

  async takeNotes(): Promise<string[]> {
    await this.start();
    return this.#notes.splice(0);
  }

  async findLeftovers(recover: boolean): Promise<Leftover[]> {
    const { stdout } = await this.link.run(LEFTOVERS, [], RECOVERY_SECONDS);
    const found = parseReports(stdout).flatMap(({ word, text }): Leftover[] => {
      const [, kilobytes, path] = /^(\d{1,15}) (\/.*)$/s.exec(text) ?? [];
      return path && (word === 'unused' || word === 'shared')
        ? [{ path, bytes: Number(kilobytes) * 1024, state: word }]
        : [];
    });
    if (!recover || found.every(({ state }) => state === 'shared')) return found;
    await this.run();
    const now = await describe(
      this.link,
      found.map(({ path }) => path),
    );
    return found.map((leftover, index) => {
      if (leftover.state === 'shared') return leftover;
      return { ...leftover, state: now[index]?.kind === 'missing' && !now[index].isLink ? 'removed' : 'failed' };
    });
  }
}
