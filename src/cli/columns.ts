import { visibleLine } from '../base/visible.ts';

/** Prints a table. Its cells may hold outside text. */
export const printColumns = (rows: readonly (readonly string[])[]): void => console.log(formatColumns(rows).join('\n'));

export function formatColumns(rows: readonly (readonly string[])[]): string[] {
  const shown = rows.map((row) => row.map((cell) => visibleLine(cell)));
  const widths: number[] = [];
  for (const row of shown) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, cell.length);
  }
  const padded = (cell: string, column: number) => cell.padEnd(widths[column] ?? 0);
  return shown.map((row) => row.map(padded).join('  ').trimEnd());
}
