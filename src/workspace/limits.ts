import { EnvhopError } from '../base/error.ts';
import { visibleLine } from '../base/visible.ts';
import { toText } from './paths.ts';

export const MAX_FILES = 200_000;
export const MAX_BYTES = 10e9;

/** `what` is the subject of the error's sentence. */
export function checkLimits(what: string, files: ReadonlyMap<string, { readonly size: number } | null>): void {
  let bytes = 0;
  for (const file of files.values()) bytes += file?.size ?? 0;
  if (files.size <= MAX_FILES && bytes <= MAX_BYTES) return;
  const byCount = files.size > MAX_FILES;
  const format = (amount: number) =>
    byCount ? `${amount.toLocaleString('en')} files` : `${(amount / 1e9).toFixed(1)} GB`;
  const totals = new Map<string, number>();
  for (const [path, file] of files) {
    const top = /^[^/]*\/?/.exec(path)?.[0] ?? path;
    totals.set(top, (totals.get(top) ?? 0) + (byCount ? 1 : (file?.size ?? 0)));
  }
  const largest = [...totals].sort(([, a], [, b]) => b - a).slice(0, 3);
  const names = largest.map(([top, amount]) => `${visibleLine(toText(top), 100)} (${format(amount)})`).join(', ');
  throw new EnvhopError(
    'over-limit',
    `${what} ${format(byCount ? files.size : bytes)}, and the limit is ${format(byCount ? MAX_FILES : MAX_BYTES)}. ` +
      `The largest: ${names}. Ignore them in .gitignore, or add them to exclude in envhop.toml.`,
  );
}

/** Whether so many deletions are more likely an accident than meant. */
export const areTooManyDeletions = (deletions: number, files: number): boolean =>
  deletions > 200 || (files > 10 && deletions > files / 2);
