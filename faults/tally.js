// Counts the faults, and prints broken promises as they are found.
import { FAULTS } from './faults.js';

const indented = (text) => text.trimEnd().replace(/^/gm, '    ');

export class Tally {
  faults = [];
  broken = [];
  /** How often a change was half done or had left files until the next visit. */
  recovered = 0;

  count(fault) {
    this.faults.push(fault);
  }

  report({ heading, problems, details }) {
    this.broken.push(`${heading}: ${problems[0].split('\n')[0]}`);
    const parts = Object.entries(details).flatMap(([name, text]) => (text ? `  ${name}:\n${indented(text)}` : []));
    console.log([`BROKEN: ${heading}`, ...problems.map(indented), ...parts].join('\n'));
  }

  /** As docs/reliability.md has them. Rows are in the order of `lanes`. */
  tables(lanes) {
    const [parts, clients] = ['part', 'client'].map((key) => [...new Set(lanes.map((lane) => lane[key]))]);
    const worksOf = (part) => this.faults.flatMap((one) => (one.part === part ? one.work : [])).sort();
    return [
      this.#table('Faults during', ['work', [...new Set(parts.flatMap(worksOf))]], ['fault', Object.keys(FAULTS)]),
      this.#table('Client', ['client', clients], ['part', parts]),
    ].join('\n\n');
  }

  #table(title, [rowKey, rows], [columnKey, all]) {
    const columns = all.filter((column) => this.faults.some((one) => one[columnKey] === column));
    const cell = (row, column) => this.faults.filter((one) => one[rowKey] === row && one[columnKey] === column).length;
    const body = rows.map((row) => [row, ...columns.map((column) => `${cell(row, column) || ''}`)]);
    const first = Math.max(title.length, ...rows.map(({ length }) => length));
    const rule = ['-'.repeat(first), ...columns.map(({ length }) => ':'.padStart(length, '-'))];
    const line = ([name, ...cells]) => [
      name.padEnd(first),
      ...cells.map((text, at) => text.padStart(columns[at].length)),
    ];
    return [[title, ...columns], rule, ...body].map((cells) => `| ${line(cells).join(' | ')} |`).join('\n');
  }
}
