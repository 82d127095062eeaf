// In git's form, so that `git apply` and pagers take it. The text has a character for each byte.
import { readFileSync } from 'node:fs';
import { structuredPatch } from 'diff';
import { LocalFiles } from './local-files.ts';
import type { PulledFile } from './pulls.ts';
import { isLink, type Version } from './version.ts';

const MAX_SHOWN_BYTES = 8e6;
/** Past this many changed lines the comparison would take seconds, and the file is shown as replaced. */
const MAX_EDITS = 4000;

export function unifiedDiff(root: string, file: PulledFile): string {
  const { path, before, after } = file;
  if (before && after && isLink(before) !== isLink(after)) {
    return unifiedDiff(root, { ...file, after: null }) + unifiedDiff(root, { ...file, before: null });
  }
  const [a, b] = [quoted(`a/${path}`), quoted(`b/${path}`)];
  const lines = [`diff --git ${a} ${b}`];
  if (before && after) {
    if (modeOf(before) !== modeOf(after)) lines.push(`old mode ${modeOf(before)}`, `new mode ${modeOf(after)}`);
  } else lines.push(`${after ? 'new' : 'deleted'} file mode ${modeOf(after ?? before)}`);
  const [from, to] = [before ? a : '/dev/null', after ? b : '/dev/null'];
  if (before?.hash !== after?.hash) {
    const [old, now] = textsOf(root, file) ?? [];
    if (old === undefined || now === undefined || `${old}${now}`.includes('\0')) {
      lines.push(`Binary files ${from} and ${to} differ`);
    } else if (old !== now) {
      const tab = (name: string) => (name.includes(' ') ? `${name}\t` : name);
      lines.push(`--- ${tab(from)}`, `+++ ${tab(to)}`, hunksOf(old, now));
    }
  }
  // git does not know the other permission bits.
  return lines.length > 1 ? `${lines.join('\n')}\n` : '';
}

function textsOf(root: string, { path, before, after }: PulledFile): (string | undefined)[] | undefined {
  if (Math.max(before?.size ?? 0, after?.size ?? 0) > MAX_SHOWN_BYTES) return undefined;
  const disk = new LocalFiles(root);
  return [
    !before ? '' : isLink(before) ? disk.readLink(path) : disk.read(path)?.toString('latin1'),
    !after ? '' : isLink(after) ? after.source : readFileSync(after.source, 'latin1'),
  ];
}

function hunksOf(old: string, now: string): string {
  const options = { context: 3, maxEditLength: MAX_EDITS };
  const hunks = structuredPatch('', '', old, now, '', '', options)?.hunks ?? [replacing(old, now)];
  const range = (start: number, count: number) => (count === 1 ? start : `${count === 0 ? start - 1 : start},${count}`);
  const header = (hunk: (typeof hunks)[number]) =>
    `@@ -${range(hunk.oldStart, hunk.oldLines)} +${range(hunk.newStart, hunk.newLines)} @@`;
  return hunks.map((hunk) => `${header(hunk)}\n${hunk.lines.join('\n')}`).join('\n');
}

function replacing(old: string, now: string) {
  const [removed = [], added = []] = [old, now].map((text) => text.match(/[^\n]*\n|[^\n]+/g) ?? []);
  const signed = (sign: string) => (line: string) =>
    line.endsWith('\n') ? sign + line.slice(0, -1) : `${sign}${line}\n\\ No newline at end of file`;
  const lines = [...removed.map(signed('-')), ...added.map(signed('+'))];
  return { oldStart: 1, oldLines: removed.length, newStart: 1, newLines: added.length, lines };
}

const modeOf = (version: Version | null): string =>
  isLink(version) ? '120000' : (version?.mode ?? 0) & 0o100 ? '100755' : '100644';

function quoted(name: string): string {
  const escaped = name.replace(
    /[^ -~\x80-\xff]|["\\]/g,
    (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, '0')}`,
  );
  return escaped === name ? name : `"${escaped}"`;
}
