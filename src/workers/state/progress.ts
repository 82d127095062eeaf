// How far a worker's current epic has come. Landing trusts this, so it lies outside what a worker's sandbox may write.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { StateFile } from '../../config/state-file.ts';
import { recordsFolder } from './record.ts';
import type { Worker } from './worker.ts';

const briefingSchema = z.object({
  epic: z.string(),
  /** The text that was sent. */
  brief: z.string(),
  /** The worker's last READY or BLOCKED line, as it wrote it. Feedback withdraws it. */
  line: z.string().optional(),
});

const landingSchema = z.object({
  epic: z.string(),
  /** The worker's commit that was judged. */
  sha: z.string().optional(),
  status: z.enum(['refused', 'landed']),
  reasons: z.array(z.object({ code: z.string(), message: z.string() })).readonly(),
  merge: z.string().optional(),
});

export type Briefing = z.infer<typeof briefingSchema>;
export type Landing = z.infer<typeof landingSchema>;

export interface Progress extends Briefing {
  readonly landing: Landing | undefined;
}

// Two files, since a turn and a landing may write at the same time.
const pathOf = ({ project, profile }: Worker, kind: string) =>
  join(recordsFolder(project.commonDir), `${profile}.${kind}.json`);
const briefingFile = (worker: Worker) => new StateFile(pathOf(worker, 'brief'), 1, briefingSchema);
const landingFile = (worker: Worker) => new StateFile(pathOf(worker, 'landing'), 1, landingSchema);

/** `undefined` if envhop has sent no brief for the worker's current epic. */
export function readProgress(worker: Worker): Progress | undefined {
  const briefing = briefingFile(worker).read();
  if (briefing?.epic !== worker.epic) return undefined;
  const landing = landingFile(worker).read();
  const isOfThisLine = !landing?.sha || !briefing.line || briefing.line.includes(landing.sha);
  return { ...briefing, landing: landing?.epic === briefing.epic && isOfThisLine ? landing : undefined };
}

/** The work begins, or begins again: what was said of the earlier work no longer holds. */
export async function noteBrief(worker: Worker, epic: string, brief: string): Promise<void> {
  await briefingFile(worker).write({ epic, brief });
  rmSync(landingFile(worker).path, { force: true });
}

export async function noteLine(worker: Worker, line: string): Promise<void> {
  const briefing = briefingFile(worker).read();
  if (briefing) await briefingFile(worker).write({ ...briefing, line });
}

export const noteLanding = (worker: Worker, landing: Landing): Promise<void> => landingFile(worker).write(landing);

export function forgetProgress(worker: Worker): void {
  for (const file of [briefingFile(worker), landingFile(worker)]) rmSync(file.path, { force: true });
}
