import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { median } from '../bench/measure.js';
import { SIDES } from './attempt.js';

/** Runs every task on both sides, from the same state. `measure(task, side, prompt, cwd)` makes one attempt. */
export async function compare(site, tasks, runs, measure) {
  const attempts = [];
  for (const task of tasks) {
    for (let run = 1; run <= runs; run++) {
      // Each side goes first in turn, since the second may find the provider's cache warm.
      for (const side of run % 2 ? Object.keys(SIDES) : Object.keys(SIDES).reverse()) {
        const { solved, ...outcome } = await inNewFolder(site, task, side, measure);
        console.error(`${task.name}, ${side}, run ${run}: ${outcome.fault ?? (solved ? 'solved' : 'not solved')}`);
        attempts.push({ task: task.name, side, run, solved, ...outcome });
      }
    }
  }
  return attempts;
}

/** Codex starts in a folder of its own, which is empty unless the task puts a project there. */
async function inNewFolder(site, task, side, measure) {
  const cwd = mkdtempSync(join(tmpdir(), 'envhop-eval-'));
  try {
    const isSolved = task.prepare(site, cwd);
    const outcome = await measure(task, side, task.prompt(site), cwd);
    return { solved: !outcome.fault && isSolved(outcome.answer), ...outcome };
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}

/** A Markdown table with a row per task and side. `columns` maps a heading to the field whose median it shows. */
export function tableOf(attempts, columns) {
  const keys = new Set(attempts.map(({ task, side }) => `${task} ${side}`));
  const rows = [...keys].map((key) => {
    const own = attempts.filter(({ task, side }) => `${task} ${side}` === key);
    const ended = own.filter(({ fault }) => !fault);
    const figures = Object.values(columns).map((field) => median(ended.map((one) => one[field])));
    const solved = `${own.filter((one) => one.solved).length}/${own.length}`;
    return [...key.split(' '), solved, ...figures.map((figure) => figure?.toLocaleString('en-US') ?? '-')];
  });
  const headings = ['Task', 'Codex', 'Solved', ...Object.keys(columns)];
  const widths = headings.map((heading, column) => Math.max(heading.length, ...rows.map((row) => row[column].length)));
  const line = (cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`;
  return [headings, widths.map((width) => '-'.repeat(width)), ...rows].map(line).join('\n');
}
