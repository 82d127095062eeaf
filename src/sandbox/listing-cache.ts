// What the last listing found at the start of each transcript, so that the next reads only those that have changed.
import * as z from 'zod';
import { dropError, traceDropped } from '../base/trace.ts';
import { parseStoredJson } from '../config/stored-json.ts';
import type { Machine } from '../machine/machine.ts';
import { type Contents, listContents, readListing, writeListing } from '../machine/stores.ts';
import { agentOf } from './files.ts';
import { CONVERSATION_ID, readStarts, type Start } from './transcripts.ts';

const VERSION = 1;

const entrySchema = z.object({
  path: z.string(),
  bytes: z.number(),
  modified: z.number(),
  id: z.string().regex(CONVERSATION_ID),
  started: z.string().optional(),
  prompt: z.string().optional(),
  subagent: z.boolean().optional(),
});

const schema = z.object({ transcripts: z.array(entrySchema) });

type Entry = z.infer<typeof entrySchema>;

/** Lists a store, with the start of each transcript that has one. */
export async function listWithStarts(
  machine: Machine,
  store: string,
): Promise<Contents & { starts: ReadonlyMap<string, Start> }> {
  // Beside the store, where the sandbox cannot reach it.
  const file = `${store}/../listing.json`;
  const [contents, earlier] = await Promise.all([listContents(machine, store), readEntries(machine, file)]);
  const entries = new Map<string, Entry>();
  const changed: string[] = [];
  for (const path of contents.files.filter(agentOf)) {
    const [entry, stamp] = [earlier.get(path), contents.stamps.get(path)];
    if (entry && entry.bytes === stamp?.bytes && entry.modified === stamp.modified) entries.set(path, entry);
    else changed.push(path);
  }
  const unchanged = entries.size;
  for (const [path, start] of await readStarts(machine, store, changed)) {
    entries.set(path, { path, bytes: -1, modified: 0, ...contents.stamps.get(path), ...start });
  }
  if (entries.size !== unchanged || earlier.size !== unchanged) {
    const text = JSON.stringify({ version: VERSION, transcripts: [...entries.values()] });
    await writeListing(machine, file, text).catch(dropError('saving a listing'));
  }
  return { ...contents, starts: entries };
}

/** A file that is damaged, or of another version, only costs the time to make it again. */
async function readEntries(machine: Machine, file: string): Promise<Map<string, Entry>> {
  try {
    const { transcripts } = parseStoredJson(await readListing(machine, file), file, { version: VERSION, schema });
    return new Map(transcripts.map((entry) => [entry.path, entry]));
  } catch (error) {
    traceDropped('reading the last listing', error);
    return new Map();
  }
}
