import * as z from 'zod';
import { shaSchema } from './handoff.ts';
import { type Checked, checkJson } from './problems.ts';

/** The protocol gives this file no schema, so only what landing relies on is read. */
const runSchema = z.object({
  epic: z.string().optional(),
  head: shaSchema.optional(),
  gates: z.object({
    status: z.string(),
    head: shaSchema,
    results: z.array(z.object({ id: z.string(), outcome: z.string() })).default([]),
  }),
});

export type Run = z.infer<typeof runSchema>;

export const checkRunFile = (text: string): Checked<Run> => checkJson(text, runSchema);
