const MAX_EDITS = 2;

/** The known key that another was probably meant to be, such as `integration_branch` for `integrationBranch`. */
export function nearMiss(key: string, known: readonly string[]): string | undefined {
  const letters = (text: string) => text.toLowerCase().replace(/[^a-z]/g, '');
  return known.find((each) => isWithin(letters(key), letters(each), MAX_EDITS));
}

function isWithin(a: string, b: string, edits: number): boolean {
  if (edits < 0 || Math.abs(a.length - b.length) > edits) return false;
  if (a === '' || b === '') return true;
  const [restA, restB] = [a.slice(1), b.slice(1)];
  if (a[0] === b[0]) return isWithin(restA, restB, edits);
  return isWithin(restA, restB, edits - 1) || isWithin(a, restB, edits - 1) || isWithin(restA, b, edits - 1);
}
