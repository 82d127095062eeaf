// What a worker has changed so far, and what it asks.
import * as z from 'zod';
import { plainLine } from '../base/text.ts';
import { dropError } from '../base/trace.ts';
import type { Coordinator } from './coordinator.ts';
import { checkJson } from './formats/problems.ts';
import { noteWork, readProgress, type Work } from './state/progress.ts';
import type { Worker } from './state/worker.ts';
import type { Worktree } from './worktrees/worktree.ts';

const MAX_FILES = 10_000;
const MAX_QUESTIONS = 50;
const LOOK_MS = 3000;
const BACKUP_MS = 30_000;

/** Landing checks the rest. A question is worth showing from a handoff that has faults too. */
const handoffSchema = z.object({
  status: z.string().optional(),
  questions: z.array(z.object({ text: z.string(), blocking: z.boolean().catch(false) })).catch([]),
});

export type HandoffSummary = z.infer<typeof handoffSchema>;

export const summarizeHandoff = (text = ''): HandoffSummary | undefined => checkJson(text, handoffSchema).value;

export async function committedHandoff(worktree: Worktree, epic: string): Promise<HandoffSummary | undefined> {
  const reading = worktree.git('cat-file', 'blob', `HEAD:handoff/${epic}.json`);
  return summarizeHandoff((await reading.catch(dropError('reading a handoff'))) ?? '');
}

/** The epic's handoff and run files do not count as its work. */
export function workOf(epic: string, paths: readonly string[], handoff: HandoffSummary | undefined): Work {
  const isOwn = (path: string) => path === `handoff/${epic}.json` || /^runs\/run-[^/]*\.json$/.test(path);
  const questions = (handoff?.questions ?? []).slice(0, MAX_QUESTIONS);
  return {
    files: [...new Set(paths)]
      .filter((path) => path && !isOwn(path))
      .sort()
      .slice(0, MAX_FILES),
    questions: questions.map(({ text, blocking }) => ({ text: plainLine(text, 1000), blocking })),
  };
}

/** The integration branch, as a worktree knows it. */
export const baseIn = ({ route }: Worktree, { rules }: Coordinator): string =>
  `refs/${route === 'local' ? 'heads' : 'remotes/origin'}/${rules.integrationBranch}`;

/** It takes no lock that the worker's own git could stumble over. */
export async function lookAtWork(coordinator: Coordinator, worker: Worker, worktree: Worktree): Promise<void> {
  const progress = readProgress(worker);
  if (!progress || progress.landing?.status === 'landed') return;
  const range = `${baseIn(worktree, coordinator)}...HEAD`;
  const committed = await worktree.git('diff', '--name-only', '--no-renames', '-z', range, '--');
  const dirty = await worktree.git('--no-optional-locks', 'status', '--porcelain', '--no-renames', '-z', '-uall');
  const paths = [...committed.split('\0'), ...dirty.split('\0').map((entry) => entry.slice(3))];
  await noteWork(worker, progress, workOf(progress.epic, paths, await committedHandoff(worktree, progress.epic)));
}

/** Keeps `status` and the backup up to date during a turn. */
export class WorkWatcher {
  #mayHaveChanged = false;
  #needsBackup = false;
  #lastBackup = performance.now();
  #looking: Promise<void> | undefined;
  readonly #timer = setInterval(() => this.#tick(), LOOK_MS);

  constructor(
    private readonly look: () => Promise<void>,
    private readonly backUp: () => Promise<void>,
  ) {}

  noteActivity(): void {
    this.#mayHaveChanged = this.#needsBackup = true;
  }

  async stop(): Promise<void> {
    clearInterval(this.#timer);
    await this.#looking;
  }

  #tick(): void {
    this.#looking ??= this.#update()
      .catch(dropError("looking at a worker's changes"))
      .finally(() => {
        this.#looking = undefined;
      });
  }

  async #update(): Promise<void> {
    if (this.#mayHaveChanged) {
      this.#mayHaveChanged = false;
      await this.look();
    }
    if (!this.#needsBackup || performance.now() - this.#lastBackup < BACKUP_MS) return;
    [this.#needsBackup, this.#lastBackup] = [false, performance.now()];
    await this.backUp();
  }
}
