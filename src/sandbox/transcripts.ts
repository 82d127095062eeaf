// Transcripts are read where they lie, and only an excerpt of each travels: a real one has 80 KB before its prompt.
import { posix } from 'node:path';
import type { Machine } from '../machine/machine.ts';
import { agentOf } from './files.ts';
import { runLongStep } from './host.ts';

export interface Start {
  readonly id: string;
  /** ISO 8601. */
  readonly started: string | undefined;
  readonly prompt: string | undefined;
}

/** Most files give their prompt within the first. Long instructions or a pasted image need the second. */
const READ_BYTES = [128 << 10, 4 << 20];

// For each file, prints "==> PATH <==" and then such lines as "id VALUE". "more" means that it was cut before a prompt.
const EXCERPT = String.raw`
function member(key) { return match($0, "\"" key "\": *\"[^\"]*\"") ? substr($0, RSTART, RLENGTH) : "" }
function leave() { if (!done && bytes >= limit) print "more"; done = bytes = lines = dated = 0 }
/^==> .* <==$/ { leave(); print; claude = /^==> projects/; next }
done { next }
{ bytes += length($0) + 1 }
!lines++ && bytes <= limit {
  if (substr($0, length($0) - 1) !~ /}\r?$/) { done = 1; next }
  if (!claude && !index($0, "\"session_meta\"")) { done = 1; next }
  if (!claude) print "id", member("id")
}
claude && /"sessionId"/ && lines < 20 { print "id" }
!dated && member("timestamp") { print "started", member("timestamp"); dated = 1 }
claude && /"role": *"user"/ && !/"isMeta": *true|"content": *"<(local-)?command-/ { done = match($0, /"role": *"user"/) }
!claude && index(substr($0, 1, 200), "event_msg") { done = match($0, /"type": *"(UserMessage|user_message)"/) }
done && match($0, claude ? "\"(content|text)\": *\"" : "\"(text|message)\": *\"") {
  print "prompt", substr($0, RSTART + RLENGTH, 1200)
}
END { leave() }`;

// With /dev/null beside it, even a single file gets a heading.
const READ = `cd "$1" || exit; export LC_ALL=C; xargs head -c "$2" /dev/null 2>/dev/null | awk -v limit="$2" "$3"`;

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
    const input = `${[...unread].join('\n')}\n`;
    const { stdout } = await runLongStep(machine, `read ${store}`, READ, [store, String(limit), EXCERPT], input);
    const cut = new Set<string>();
    for (const excerpt of stdout.split(/^==> /m)) {
      const path = excerpt.slice(0, excerpt.indexOf(' <=='));
      // A file can hold a line that reads like a heading.
      if (!unread.has(path)) continue;
      const start = parseExcerpt(path, excerpt);
      if (start) starts.set(path, start);
      if (excerpt.endsWith('\nmore\n')) cut.add(path);
    }
    unread = cut;
  }
  return starts;
}

function parseExcerpt(path: string, excerpt: string): Start | undefined {
  // Claude Code resumes by the file's name.
  const claudeId = excerpt.includes('\nid\n') ? posix.basename(path, '.jsonl') : undefined;
  const id = agentOf(path) === 'claude' ? claudeId : /\nid "id": *"(\w[\w-]{0,99})"\n/.exec(excerpt)?.[1];
  if (id === undefined) return undefined;
  const time = new Date(/\nstarted "timestamp": *"(.*)"\n/.exec(excerpt)?.[1] ?? Number.NaN);
  return { id, started: Number.isNaN(time.getTime()) ? undefined : time.toISOString(), prompt: promptOf(excerpt) };
}

/** The excerpt may end anywhere in a JSON string, so only whole characters and escapes are taken. */
function promptOf(excerpt: string): string | undefined {
  const text = /\nprompt ((?:[^"\\\p{Cc}]|[\x7f-\x9f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*)/u.exec(excerpt)?.[1];
  return text === undefined ? undefined : [...JSON.parse(`"${text}"`)].slice(0, 200).join('');
}
