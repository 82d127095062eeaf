import { join } from 'node:path';
import * as z from 'zod';
import { StateFile } from '../../config/state-file.ts';

export const RUNNERS = ['codex', 'claude', 'codex-cloud'] as const;

const taskSchema = z.object({
  id: z.string().optional(),
  url: z.string().optional(),
  /** The service names the branch, so these two are known only from the pull request. */
  branch: z.string().optional(),
  pullRequest: z.string().optional(),
});

/** What the person has chosen for a profile. Each stays until it is chosen again. */
const choicesSchema = z.object({
  model: z.string().optional(),
  /** The branch that its epics start from and land on, in place of the integration branch. */
  base: z.string().optional(),
  /** Commands that Claude Code may run. */
  allow: z.array(z.string()).optional(),
  /** The `copy` files of `envhop.toml` go to its target too. */
  sendsCopy: z.boolean().optional(),
});

const recordSchema = z.object({
  ...choicesSchema.shape,
  runner: z.enum(RUNNERS),
  remote: z
    .object({
      target: z.string(),
      worktree: z.string(),
      /** The target cannot push to origin, so envhop carries the commits. */
      carried: z.boolean(),
    })
    .optional(),
  /** How its target, a lease of its own, is created. `folder` is the one that the person named there. */
  lease: z
    .object({
      host: z.string(),
      request: z.record(z.string(), z.union([z.string(), z.array(z.string()).readonly(), z.undefined()])),
      folder: z.string().optional(),
    })
    .optional(),
  /** `copy` and `setup` have yet to be applied to the worktree. */
  needsSetup: z.boolean().optional(),
  /** The worker has yet to be told that its worktree was made again. */
  wasRestored: z.boolean().optional(),
  /** Tasks are by epic. */
  cloud: z.object({ environment: z.string(), tasks: z.record(z.string(), taskSchema) }).optional(),
});

/** What envhop knows of a worker beyond the protocol's files. It lies outside what a worker's sandbox may write. */
export type WorkerRecord = z.infer<typeof recordSchema>;
export type Choices = z.infer<typeof choicesSchema>;
export type Task = z.infer<typeof taskSchema>;

export const recordsFolder = (commonDir: string): string => join(commonDir, 'envhop-workers');

export const epicsFolder = (commonDir: string, profile: string): string =>
  join(recordsFolder(commonDir), `${profile}.epics`);

export const recordFile = (commonDir: string, profile: string): StateFile<WorkerRecord> =>
  new StateFile(join(recordsFolder(commonDir), `${profile}.json`), 1, recordSchema);
