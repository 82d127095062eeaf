// Random edits on both sides of a workspace. Each writes a line that no other does, so a lost one can be found.
import { rmSync } from 'node:fs';

const PATHS = ['a', 'b', 'c', 'd/a', 'd/b', 'd/e/a', 'e', 'e/a', 'f g', '.h'];
const LINES = 6;

export const START = Object.fromEntries(
  ['a', 'b', 'd/a', 'd/b', 'e', 'stays'].map((path) => [
    path,
    Array.from({ length: LINES }, (_, line) => `${path} ${line}\n`).join(''),
  ]),
);

export class Editor {
  /** Lines that were written, and that nobody who saw them has overwritten. */
  alive = new Set();
  #count = 0;

  /** `pick(n)` gives a whole number below n. */
  constructor(pick) {
    this.pick = pick;
  }

  /** `folder` is one of `folderAt`. */
  edit(folder) {
    const { pick } = this;
    const [path, before] = [PATHS[pick(PATHS.length)], folder.read()];
    const line = `edit ${this.#count++}\n`;
    const lines = before[path]?.match(/.*\n/g) ?? [];
    const kind = ['change', 'change', 'insert', 'delete'][pick(4)];
    for (const other of Object.keys(before)) if (path.startsWith(`${other}/`)) rmSync(folder.at(other));
    if (kind !== 'delete') lines.splice(pick(lines.length + 1), kind === 'change' ? 1 : 0, line);
    folder.write({ [path]: kind === 'delete' ? null : lines.join('') });
    const after = linesIn(folder.read());
    for (const old of linesIn(before)) if (!after.has(old)) this.alive.delete(old);
    if (kind !== 'delete') this.alive.add(line);
  }

  /** The lines that should be in one of these trees, and are not. */
  lostFrom(...trees) {
    const found = trees.map(linesIn);
    return [...this.alive].filter((line) => !found.some((lines) => lines.has(line)));
  }
}

const linesIn = (tree) => new Set(Object.values(tree).flatMap((text) => text.match(/.*\n/g) ?? []));
