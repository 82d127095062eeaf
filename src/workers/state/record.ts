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

const recordSchema = z.object({
  runner: z.enum(RUNNERS),
  remote: z
    .object({
      target: z.string(),
      worktree: z.string(),
      /** The target cannot push to origin, so envhop carries the commits. */
      carried: z.boolean(),
    })
    .optional(),
  /** Tasks are by epic. */
  cloud: z.object({ environment: z.string(), tasks: z.record(z.string(), taskSchema) }).optional(),
});

/** What envhop knows of a worker beyond the protocol's files. It lies outside what a worker's sandbox may write. */
export type WorkerRecord = z.infer<typeof recordSchema>;
export type Task = z.infer<typeof taskSchema>;

export const recordsFolder = (commonDir: string): string => join(commonDir, 'envhop-workers');

export const recordFile = (commonDir: string, profile: string): StateFile<WorkerRecord> =>
  new StateFile(join(recordsFolder(commonDir), `${profile}.json`), 1, recordSchema);
