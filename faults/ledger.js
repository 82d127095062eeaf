// Every command writes to one file where it ran, whether that was here, on the host or in a container.
import { chmodSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { unique } from '../lab/lab.js';

export class Ledger {
  #entries = [];

  constructor({ shared }) {
    this.path = join(shared, 'runs');
    writeFileSync(this.path, '');
    chmodSync(this.path, 0o666);
  }

  /** Makes `body` a command that is meant to run once in `place`. Set `said` on the result once that is known. */
  enter(body, place) {
    const id = unique('run');
    const note = (what) => `echo ${id} ${what} \${LAB_HOST:-local} >>${this.path}`;
    const entry = { id, place, cmd: `${note('began')}; ${body}; ${note('ended')}`, said: '' };
    this.#entries.push(entry);
    return entry;
  }

  linesOf({ id }, text = readFileSync(this.path, 'utf8')) {
    return text.match(new RegExp(`(?<=${id} ).*`, 'g')) ?? [];
  }

  /** Looks at every command so far, since one that was on its way may start rounds later. Each is named once. */
  findProblems() {
    const text = readFileSync(this.path, 'utf8');
    return this.#entries.flatMap((entry) => {
      const lines = this.linesOf(entry, text);
      const problem = !entry.isReported && problemOf(entry, lines);
      if (!problem) return [];
      entry.isReported = true;
      return `${entry.id}, meant for ${entry.place.name}, ${problem}: ${lines.join(', ')}`;
    });
  }
}

function problemOf({ place, said }, lines) {
  if (lines.some((line) => !line.endsWith(place.name))) return 'ran in a wrong target';
  if (lines.filter((line) => line.startsWith('began')).length > 1) return 'ran twice';
  return lines.length > 0 && /Nothing ran|never ran/.test(said) && 'ran, and was said not to';
}
