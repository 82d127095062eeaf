// Where each project has copies, and how their last sync ended.
import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { EnvhopError } from '../base/error.ts';
import { StateFile } from '../config/state-file.ts';
import { type Project, projectsFolder } from './project.ts';

const problemSchema = z.object({ path: z.string(), reason: z.string() });

const copySchema = z.object({
  target: z.string(),
  /** Its real path there. */
  folder: z.string(),
  /** How that was last asked for; empty for the usual place. */
  asked: z.string(),
  /** Two targets that share a disk may lead to one copy, and then have one id. */
  id: z.string().regex(/^\w+$/),
  conflicts: z.array(problemSchema),
  held: z.array(problemSchema),
});

const fileSchema = z.object({
  root: z.string(),
  /** Names this project's marker in a copy, which another machine may use too. */
  marker: z.string().regex(/^\w+$/),
  /** The last one that was used comes first. */
  copies: z.array(copySchema),
});

export type Problem = z.infer<typeof problemSchema>;
export type Copy = z.infer<typeof copySchema>;
export type Copies = z.infer<typeof fileSchema>;

const fileIn = (folder: string) => new StateFile(join(folder, 'copies.json'), 1, fileSchema);

export const newId = (): string => randomUUID().replaceAll('-', '').slice(0, 12);

export const readCopies = ({ root, stateFolder }: Project): Copies =>
  fileIn(stateFolder).read() ?? { root, marker: newId(), copies: [] };

/** Puts this copy first. Call it only while holding the project's lock. */
export async function saveCopy(project: Project, known: Copies, copy: Copy): Promise<void> {
  if (JSON.stringify(known.copies[0]) === JSON.stringify(copySchema.parse(copy))) return;
  const others = known.copies.filter(({ target, folder }) => target !== copy.target || folder !== copy.folder);
  const inStep = others.map((other) =>
    other.id === copy.id ? { ...other, conflicts: copy.conflicts, held: copy.held } : other,
  );
  known.copies = [copySchema.parse(copy), ...inStep];
  await fileIn(project.stateFolder).write(known);
}

/** Replaces each copy, or forgets it with its state. Call it only while holding the project's lock. */
export async function changeCopies(project: Project, next: (copy: Copy) => Copy | undefined): Promise<void> {
  const known = readCopies(project);
  const isFirst = (copy: Copy, index: number, all: Copy[]) =>
    all.findIndex(({ target, folder }) => target === copy.target && folder === copy.folder) === index;
  const copies = known.copies.flatMap((copy) => next(copy) ?? []).filter(isFirst);
  await fileIn(project.stateFolder).write({ ...known, copies });
  for (const { id } of known.copies.filter(({ id }) => !copies.some((kept) => kept.id === id)))
    rmSync(join(project.stateFolder, 'copies', id), { recursive: true, force: true });
}

/** Those of every project. `onProblem` hears of a file that cannot be read. */
export function allCopies(onProblem: (message: string) => void): Copies[] {
  const names = existsSync(projectsFolder()) ? readdirSync(projectsFolder()) : [];
  return names.flatMap((name) => {
    try {
      return fileIn(join(projectsFolder(), name)).read() ?? [];
    } catch (error) {
      if (!(error instanceof EnvhopError)) throw error;
      onProblem(error.message);
      return [];
    }
  });
}
