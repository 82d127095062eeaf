import { EventEmitter } from 'node:events';
import { EnvhopError, messageOf } from '../base/error.ts';
import { isLocal, type Target } from '../hops/target.ts';
import { record } from '../policy/audit.ts';
import type { Access } from './access.ts';
import type { Thread } from './thread.ts';
import type { ToolCall } from './tool.ts';

/** A move with no call is the person's own, and needs no grant. */
type Mover = Pick<ToolCall, 'ask' | 'signal'> | undefined;

/** Moves threads between targets. */
export class Switcher extends EventEmitter<{ moved: [Thread] }> {
  readonly #moves = new WeakMap<Thread, Promise<unknown>>();

  constructor(private readonly access: Access) {
    super();
  }

  /** A failed move changes nothing. */
  move(thread: Thread, target: Target, cwd: string | undefined, call?: Mover): Promise<void> {
    const moved = Promise.allSettled([this.#moves.get(thread)]).then(async () => {
      const detail = `from ${thread.place.target.id}`;
      const decision = call ? undefined : 'by the person';
      const event = { thread: thread.id, target: target.id, action: 'switch', detail, decision } as const;
      await this.#move(thread, target, cwd, call).catch((error: unknown) => {
        if (error instanceof EnvhopError) record({ ...event, result: messageOf(error) });
        throw error;
      });
      record({ ...event, result: `in ${thread.place.cwd}` });
    });
    this.#moves.set(thread, moved);
    void Promise.allSettled([moved]).then(() => this.#moves.get(thread) === moved && this.#moves.delete(thread));
    return moved;
  }

  /** Returns the move that a call sent behind it must wait for. It rejects if that fails. */
  pending(thread: Thread): Promise<unknown> | undefined {
    return this.#moves.get(thread);
  }

  async #move(thread: Thread, target: Target, cwd: string | undefined, call: Mover): Promise<void> {
    const permit = async () => {
      if (isLocal(target)) return false;
      if (call) return this.access.permit(thread, [target], call);
      this.access.refuseDenied(target);
      return true;
    };
    const { machine, identity, facts, once, folder } = await this.access.open(thread, target, permit);
    const entered = await machine.resolveFolder(cwd ?? '.', folder ?? facts.cwd).catch((error: unknown) => {
      // The folder where it last was there may have gone.
      if (folder === undefined || cwd !== undefined) throw error;
      return machine.resolveFolder('.', facts.cwd);
    });
    call?.signal.throwIfAborted();
    const invited = once || (thread.invited && thread.place.target.id === target.id);
    await thread.settle({ target, identity, cwd: entered });
    Object.assign(thread, { invited, machine, problem: undefined, movedUnawares: !call });
    this.emit('moved', thread);
    // A failure shows when the first command starts.
    if (!isLocal(target)) machine.prepareJobs().catch(() => {});
  }
}
