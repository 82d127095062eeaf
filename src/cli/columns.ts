import { visibleLine } from '../base/visible.ts';

/** Prints a table. Its cells may hold outside text. */
export function printColumns(rows: readonly (readonly string[])[]): void {
  const shown = rows.map((row) => row.map((cell) => visibleLine(cell)));
  const widths: number[] = [];
  for (const row of shown) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, cell.length);
  }
  const padded = (cell: string, column: number) => cell.padEnd(widths[column] ?? 0);
  console.log(shown.map((row) => row.map(padded).join('  ').trimEnd()).join('\n'));
}
