// Transcripts are read where they lie, and only an excerpt of each travels: a real one has 80 KB before its prompt.
import { posix } from 'node:path';
import type { Machine } from '../machine/machine.ts';
import { type Excerpt, readExcerpts } from '../machine/stores.ts';
import { agentOf } from './files.ts';

export interface Start {
  readonly id: string;
  /** ISO 8601. */
  readonly started?: string | undefined;
  readonly prompt?: string | undefined;
  readonly subagent?: boolean | undefined;
}

/** Safe as an argument, and in a shell command. */
export const CONVERSATION_ID = /^\w[\w-]{0,249}$/;

/** Most files give their prompt within the first. Long instructions or a pasted image need the second. */
const READ_BYTES = [128 << 10, 4 << 20];

/** Reads the start of each transcript in a store. One that is torn, foreign or unreadable is left out. */
export async function readStarts(
  machine: Machine,
  store: string,
  paths: readonly string[],
): Promise<Map<string, Start>> {
  const starts = new Map<string, Start>();
  let unread = new Set(paths);
  for (const limit of READ_BYTES) {
    if (unread.size === 0) break;
    const cut = new Set<string>();
    for (const [path, excerpt] of await readExcerpts(machine, store, unread, limit)) {
      const start = startOf(path, excerpt);
      if (start) starts.set(path, start);
      if (excerpt.isCut) cut.add(path);
    }
    unread = cut;
  }
  return starts;
}

function startOf(path: string, excerpt: Excerpt): Start | undefined {
  const id = idOf(path, excerpt);
  if (id === undefined) return undefined;
  const time = new Date(excerpt.timestamp ?? Number.NaN);
  const started = Number.isNaN(time.getTime()) ? undefined : time.toISOString();
  return { id, started, prompt: promptOf(excerpt), subagent: excerpt.isSubagent || undefined };
}

function idOf(path: string, { id }: Excerpt): string | undefined {
  // Claude Code resumes by the file's name.
  if (agentOf(path) === 'claude') return id === '' ? posix.basename(path, '.jsonl') : undefined;
  return CONVERSATION_ID.exec(id ?? '')?.[0];
}

/** The excerpt may end anywhere in a JSON string, so only whole characters and escapes are taken. */
function promptOf({ prompt }: Excerpt): string | undefined {
  const text = prompt?.match(/^(?:[^"\\\p{Cc}]|[\x7f-\x9f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*/u)?.[0];
  return text === undefined ? undefined : [...JSON.parse(`"${text}"`)].slice(0, 200).join('');
}
