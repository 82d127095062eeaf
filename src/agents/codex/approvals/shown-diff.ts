// An edit's changes, for a question about it. The TUI's own entry for an edit shows only its first lines.
import { visibleLine } from '../../../base/visible.ts';
import { changesSchema } from '../labels/items.ts';
import type { Progress } from '../proxy/progress.ts';
import type { Call } from '../threads/thread.ts';

/** How many lines of each file that entry has. */
const PREVIEW_LINES = 3;
const MAX_LINES = 2000;
/** A question that is taller than the terminal would push its options off the screen. */
const ROWS_FOR_THE_REST = 18;

/** Returns the diff as lines for a question of envhop's. One that does not fit goes into the conversation instead. */
export function diffForQuestion(call: Call, progress: Progress): string[] {
  const lines = filesOf(call).flat();
  const { rows = 24, columns = 80 } = process.stdout;
  const height = lines.reduce((sum, line) => sum + Math.ceil(line.length / Math.max(1, columns - 4)), 0);
  if (height <= Math.max(0, rows - ROWS_FOR_THE_REST)) return lines;
  tellDiff(call, lines, progress);
  return ['The diff is shown above.'];
}

/** Codex's own question has no room for a diff, so this puts it just above. */
export function showDiff(call: Call, progress: Progress): void {
  const files = filesOf(call);
  if (files.some((lines) => lines.length - 1 > PREVIEW_LINES)) tellDiff(call, files.flat(), progress);
}

function tellDiff({ thread, target }: Call, lines: readonly string[], progress: Progress): void {
  const rest = lines.length > MAX_LINES ? [`… and ${lines.length - MAX_LINES} more lines`] : [];
  progress.tell(thread.shownAs, [`The edit in ${target.id}:`, ...lines.slice(0, MAX_LINES), ...rest].join('\n'));
}

const filesOf = ({ changes }: Call): string[][] =>
  (changesSchema.safeParse(changes).data ?? []).map((change) =>
    linesOf(change).map((line) => visibleLine(line.replaceAll('\t', '  '))),
  );

/** For a file that is added or deleted, Codex gives its content in place of a diff. */
function linesOf({ path, diff, kind }: ReturnType<typeof changesSchema.parse>[number]): string[] {
  const lines = diff === '' ? [] : diff.replace(/\r?\n$/, '').split(/\r?\n/);
  if (kind.type === 'add') return [`New file ${path}`, ...lines.map((line) => `+${line}`)];
  if (kind.type === 'delete') return [`Delete ${path}`, ...lines.map((line) => `-${line}`)];
  return [kind.move_path ? `Move ${path} to ${kind.move_path}` : `Edit ${path}`, ...lines];
}
