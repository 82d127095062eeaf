import type { Thread } from '../../threads/thread.ts';
import type { HookEvent } from './events.ts';

/** Each thread's permission mode, as its latest hook had it. */
export class Modes {
  readonly #modes = new WeakMap<Thread, string>();

  note(thread: Thread | undefined, { permission_mode: mode }: HookEvent): void {
    if (thread && mode) this.#modes.set(thread, mode);
  }

  of(thread: Thread): string | undefined {
    return this.#modes.get(thread);
  }

  /** So is a conversation whose mode is not known yet, and any subagent of one that is planning. */
  isReadOnly(thread: Thread): boolean {
    return this.#modes.get(thread) === 'plan' || (this.#modes.get(thread.root) ?? 'plan') === 'plan';
  }
}
