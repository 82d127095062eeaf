import { setTimeout as sleep } from 'node:timers/promises';
import { adviceFor } from '../../../policy/advisory.ts';
import { hintFor } from '../../../threads/hints.ts';
import type { Call, CodexThread } from '../threads/thread.ts';

/** The hook after a command has no exit code. Codex reports that on another channel, at about the same moment. */
const EXIT_WAIT_MS = 2000;

/** Gives the hint to switch once the command that entered a target by hand has succeeded, or goes on running. */
export class Hints {
  readonly #watched = new Map<string, { call: Call; line: string; exit: Promise<unknown> }>();

  watch(call: Call | undefined, line: string): void {
    if (!call || !adviceFor(line, call.target, call.thread.journal.advised)) return;
    const exit = new Promise((resolve) => Object.assign(call, { onExit: resolve }));
    this.#watched.set(call.id, { call, line, exit });
  }

  async after(callId: string): Promise<string | undefined> {
    const watched = this.#watched.get(callId);
    if (!watched) return undefined;
    this.#watched.delete(callId);
    const { call, line, exit } = watched;
    const code = await Promise.race([exit, sleep(EXIT_WAIT_MS, undefined, { ref: false })]);
    return code === 0 ? hintFor(call.thread, line, call.target) : undefined;
  }

  /** For the commands that have outlasted their step, as an interactive `ssh` does. */
  whileRunning(thread: CodexThread): string[] {
    const own = [...this.#watched.values()].filter(({ call }) => call.thread === thread);
    for (const { call } of own) this.#watched.delete(call.id);
    const running = own.filter(({ call }) => thread.calls.has(call.id) && !call.declined);
    return running.flatMap(({ call, line }) => hintFor(thread, line, call.target) ?? []);
  }
}
