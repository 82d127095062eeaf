// What the last pulls replaced, kept for undo.
import { existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import * as z from 'zod';
import { StateFile } from '../config/state-file.ts';
import { branchMoveSchema } from './commits/commits.ts';
import type { BaseFile } from './copy-state.ts';
import { LocalFiles } from './local-files.ts';
import { type LocalWrite, writeLocally } from './local-writes.ts';
import type { Project } from './project.ts';
import { isLink } from './version.ts';

const KEPT_PULLS = 20;

const versionSchema = z.object({ mode: z.int(), size: z.int(), hash: z.string() });

const pullSchema = z.object({
  target: z.string(),
  /** The id of the copy whose base the pull moved, if it did. */
  copy: z.string().regex(/^\w+$/).optional(),
  files: z.array(
    z.object({
      path: z.string(),
      /** A file that was there lies beside the record, under this number. */
      backup: z.int(),
      before: versionSchema.extend({ link: z.string().optional() }).nullable(),
      after: versionSchema.nullable(),
      base: versionSchema.extend({ stamp: z.string(), storedAt: z.int() }).nullable(),
    }),
  ),
  branch: branchMoveSchema.optional(),
});

export type Pull = z.infer<typeof pullSchema>;

export interface PulledFile extends Omit<LocalWrite, 'backup'> {
  /** The base before the pull. */
  readonly base?: BaseFile;
}

/** The record of one pull. Use it only while holding the project's lock. */
export class PullRecord {
  readonly #file: StateFile<Pull>;

  private constructor(
    private readonly project: Project,
    private readonly folder: string,
    public pull: Pull,
  ) {
    this.#file = fileIn(folder);
  }

  static start(project: Project, source: Pick<Pull, 'target' | 'copy'>): PullRecord {
    const next = (numbersIn(project).at(-1) ?? 0) + 1;
    return new PullRecord(project, join(pullsFolder(project), String(next)), { ...source, files: [] });
  }

  static last(project: Project): PullRecord | undefined {
    for (const number of numbersIn(project).reverse()) {
      const folder = join(pullsFolder(project), String(number));
      const pull = fileIn(folder).read();
      if (pull) return new PullRecord(project, folder, pull);
    }
    return undefined;
  }

  get isLast(): boolean {
    return this.folder === join(pullsFolder(this.project), String(numbersIn(this.project).at(-1)));
  }

  backupOf({ backup }: Pull['files'][number]): string {
    return join(this.folder, String(backup));
  }

  /** Changes the project's files, in this order, and keeps what they replace. Returns why some were not changed. */
  async write(writes: readonly PulledFile[]): Promise<Map<string, string>> {
    const failures = new Map<string, string>();
    if (writes.length === 0) return failures;
    const disk = new LocalFiles(this.project.root);
    const earlier = this.pull.files;
    const first = (earlier.at(-1)?.backup ?? -1) + 1;
    const planned = writes.map((write, index) => {
      const { path, before, after, base = null } = write;
      const link = isLink(before) ? disk.readLink(path) : undefined;
      const file = { path, backup: first + index, before: before && { ...before, link }, after, base };
      return { write, file: pullSchema.shape.files.element.parse(file) };
    });
    // The record comes first, so that a pull which is killed can be undone too.
    await this.save({ files: [...earlier, ...planned.map(({ file }) => file)] });
    for (const [index, { write, file }] of planned.entries()) {
      const failure = writeLocally(this.project.root, { ...write, backup: this.backupOf(file) });
      if (failure) failures.set(write.path, failure);
      // The lock has to be renewed meanwhile.
      if (index % 100 === 99) await nextTurn();
    }
    const done = planned.flatMap(({ file }) => (failures.has(file.path) ? [] : file));
    if (failures.size > 0) await this.save({ files: [...earlier, ...done] });
    this.#forgetOldOnes();
    return failures;
  }

  /** A record that is left with nothing to undo is removed. */
  async save(changes: Partial<Pull>): Promise<void> {
    this.pull = { ...this.pull, ...changes };
    if (this.pull.files.length === 0 && !this.pull.branch) return rmSync(this.folder, { recursive: true, force: true });
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    await this.#file.write(this.pull);
    if (changes.branch) this.#forgetOldOnes();
  }

  #forgetOldOnes(): void {
    for (const number of numbersIn(this.project).slice(0, -KEPT_PULLS)) {
      rmSync(join(pullsFolder(this.project), String(number)), { recursive: true, force: true });
    }
  }
}

const pullsFolder = ({ stateFolder }: Project): string => join(stateFolder, 'pulls');

const fileIn = (folder: string) => new StateFile(join(folder, 'pull.json'), 1, pullSchema);

function numbersIn(project: Project): number[] {
  const names = existsSync(pullsFolder(project)) ? readdirSync(pullsFolder(project)) : [];
  return names
    .filter((name) => /^\d+$/.test(name))
    .map(Number)
    .sort((a, b) => a - b);
}
