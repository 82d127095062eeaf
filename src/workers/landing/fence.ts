import { plainLine } from '../../base/text.ts';
import { covers } from '../formats/paths.ts';

/** A forgotten slash must not open the fence. */
export const fences = (entry: string, path: string): boolean => covers(entry, path) || covers(`${entry}/`, path);

/** Finds the entries that match none of these files, and what their writer probably meant. */
export function reviewFence(fence: readonly string[], files: readonly string[]) {
  const isUsed = (entry: string) => files.some((path) => fences(entry, path));
  const unused = [...new Set(fence)].filter((entry) => !isUsed(entry));
  const guesses = unused.map((entry) => ({
    entry,
    meant: readingsOf(entry)
      .map((part) => (isUsed(part) ? part : respelt(part, files)))
      .filter(isUsed),
  }));
  const warnings = guesses.map(({ entry, meant }) => {
    const advice = meant.length > 0 ? ` Did you mean ${meant.map((each) => `"${each}"`).join(' and ')}?` : '';
    return plainLine(`Warning: the fence "${entry}" matches no file.${advice}`, 1000);
  });
  return { warnings, meant: guesses.flatMap(({ meant }) => meant) };
}

/** Several paths in one entry, quotes that no shell took away, Windows' backslashes, and a `.gitignore`'s any depth. */
const readingsOf = (entry: string): string[] =>
  entry
    .replaceAll('\\', '/')
    .split(/[\s,;]+/)
    .map((part) => part.replace(/^["'`]+|["'`]+$/g, '').replace(/^\*\*\//, ''))
    .filter(Boolean);

/** The same path in the letter case that the repository has. */
function respelt(entry: string, files: readonly string[]): string {
  const lower = entry.replace(/^\.?\//, '').toLowerCase();
  const found = files.find((path) => path.toLowerCase().startsWith(lower) && fences(lower, path.toLowerCase()));
  return found?.slice(0, lower.length) ?? lower;
}
