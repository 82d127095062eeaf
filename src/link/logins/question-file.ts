// Under ControlPersist, ssh throws away the stderr of its ProxyJump, which may have questions of its own.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { socketFolder } from '../../base/folders.ts';

/** A file on this machine in which askpass.sh leaves its questions instead. It holds no answer. */
export class QuestionFile {
  readonly path: string;
  #taken = 0;

  constructor(private readonly nonce: string) {
    this.path = join(socketFolder(), `questions-${nonce.slice(0, 8)}`);
    writeFileSync(this.path, '', { mode: 0o600 });
  }

  /** Returns the next question that is whole, if there is one. */
  take(): string | undefined {
    const question = readFileSync(this.path, 'utf8').split('\0').slice(0, -1)[this.#taken];
    if (question === undefined) return undefined;
    this.#taken++;
    return question.split(this.nonce).at(-1);
  }
}
