// What the person has answered about a project. It is kept in envhop's own folder, since the project can grant nothing.
import { join } from 'node:path';
import * as z from 'zod';
import { StateFile } from '../../config/state-file.ts';
import type { Project } from '../../workspace/project.ts';

const MAX_DECLINED = 5000;

const fileSchema = z.object({
  /** The `include` list of `envhop.toml` that agents may send. */
  include: z.array(z.string()),
  /** Stands for each version of a held file that was not to come home, oldest first. */
  declined: z.array(z.string()),
});

type Answers = z.infer<typeof fileSchema>;

const fileOf = ({ stateFolder }: Project) => new StateFile(join(stateFolder, 'answers.json'), 1, fileSchema);

export const readAnswers = (project: Project): Answers => fileOf(project).read() ?? { include: [], declined: [] };

export const saveInclude = (project: Project, include: readonly string[]): Promise<void> =>
  fileOf(project).write({ ...readAnswers(project), include: [...include] });

export function saveDeclined(project: Project, versions: readonly string[]): Promise<void> {
  const answers = readAnswers(project);
  return fileOf(project).write({ ...answers, declined: [...answers.declined, ...versions].slice(-MAX_DECLINED) });
}
