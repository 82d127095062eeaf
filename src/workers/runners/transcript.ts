import { inertOutput, plainLine } from '../../base/text.ts';
import type { Log } from '../state/log.ts';

const OUTPUT_LINES = 20;
const OUTPUT_CHARACTERS = 4000;

/** Writes a turn to the log and the terminal: answers on stdout, and all else on stderr. */
export class Transcript {
  /** The latest answer waits for the next call or the end, so that what an agent prints as it exits never comes after it. */
  #held: string | undefined;

  constructor(private readonly log: Log) {}

  answer(text: string): void {
    this.flush();
    this.#held = inertOutput(text).trimEnd();
  }

  activity(text: string): void {
    this.flush();
    this.aside(plainLine(text.replaceAll('\n', ' ↵ '), 1000));
  }

  /** The end of what a failed call printed, which is where most programs say why. */
  output(text: string): void {
    this.flush();
    const lines = inertOutput(text.slice(-OUTPUT_CHARACTERS)).trim().split('\n');
    const shown = lines.length > OUTPUT_LINES ? ['…', ...lines.slice(-OUTPUT_LINES)] : lines;
    if (text.trim()) this.aside(shown.map((line) => `  | ${line}`.trimEnd()).join('\n'));
  }

  aside(text: string): void {
    this.#write(process.stderr, inertOutput(text));
  }

  flush(): void {
    if (this.#held !== undefined) this.#write(process.stdout, this.#held);
    this.#held = undefined;
  }

  #write(stream: NodeJS.WriteStream, text: string): void {
    this.log.append(text);
    stream.write(`${text}\n`);
  }
}
