// How far each of a worker's epics has come. Landing trusts this, so it lies outside what a worker's sandbox may write.
import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { StateFile } from '../../config/state-file.ts';
import { EPIC_ID } from '../formats/names.ts';
import { epicsFolder } from './record.ts';
import type { Worker } from './worker.ts';

const briefingSchema = z.object({
  epic: z.string(),
  /** The text that was sent. */
  brief: z.string(),
  /** The branch that it lands on, if that is not the project's integration branch. */
  base: z.string().optional(),
  /** The worker's last READY or BLOCKED line. Feedback withdraws it. */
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

const workSchema = z.object({
  /** Changed since the base, committed or not. */
  files: z.array(z.string()),
  questions: z.array(z.object({ text: z.string(), blocking: z.boolean() })),
});

export type Briefing = z.infer<typeof briefingSchema>;
export type Landing = z.infer<typeof landingSchema>;
export type Work = z.infer<typeof workSchema>;

export interface Progress extends Briefing {
  readonly landing: Landing | undefined;
}

// Separate files, since a turn and a landing may write at the same time.
const fileOf =
  <Content extends object>(kind: string, schema: z.ZodType<Content>) =>
  ({ project, profile }: Worker, epic: string) =>
    new StateFile(join(epicsFolder(project.commonDir, profile), `${epic}.${kind}.json`), 1, schema);
const briefingFile = fileOf('brief', briefingSchema);
const landingFile = fileOf('landing', landingSchema);
const workFile = fileOf('work', workSchema);

/** `undefined` if envhop has sent no brief for the worker's current epic. */
export function readProgress(worker: Worker): Progress | undefined {
  const { epic } = worker;
  const briefing = EPIC_ID.test(epic) ? briefingFile(worker, epic).read() : undefined;
  if (!briefing) return undefined;
  const landing = landingFile(worker, epic).read();
  const isOfThisLine = !landing?.sha || !briefing.line || briefing.line.includes(landing.sha);
  return { ...briefing, landing: isOfThisLine ? landing : undefined };
}

/** The work begins, or begins again: what was said of the earlier work no longer holds. */
export async function noteBrief(worker: Worker, epic: string, brief: string): Promise<void> {
  const file = briefingFile(worker, epic);
  await file.write({ epic, brief, base: (file.read() ?? worker.record).base });
  rmSync(landingFile(worker, epic).path, { force: true });
}

export async function noteLine(worker: Worker, { epic }: Briefing, line: string | undefined): Promise<void> {
  const file = briefingFile(worker, epic);
  const briefing = file.read();
  if (briefing) await file.write({ ...briefing, line });
}

export const noteLanding = (worker: Worker, landing: Landing): Promise<void> =>
  landingFile(worker, landing.epic).write(landing);

export const timeOfLanding = (worker: Worker, { epic }: Landing): Date | undefined =>
  statSync(landingFile(worker, epic).path, { throwIfNoEntry: false })?.mtime;

/** As its turn last saw it, so that `status` connects to nothing. */
export const readWork = (worker: Worker, { epic }: Briefing): Work | undefined => workFile(worker, epic).read();

export const noteWork = (worker: Worker, { epic }: Briefing, work: Work): Promise<void> =>
  workFile(worker, epic).write(work);
