import * as z from 'zod';
import { EnvhopError } from '../../../base/error.ts';
import { isLocal } from '../../../hops/target.ts';
import type { Place } from '../../../threads/place.ts';
import type { AppServer } from '../app-server.ts';
import type { Remotes } from '../bridge/remotes.ts';
import { APP_SERVER } from '../methods.ts';
import type { Environment } from '../protocol.ts';
import { type CodexThread, selectionOf } from './thread.ts';

/** Tells Codex which environment a thread's tools use. */
export class Selection {
  constructor(
    private readonly server: AppServer,
    private readonly remotes: Remotes,
  ) {}

  /** Selects the thread's place. That holds from its next model step. */
  async select(thread: CodexThread): Promise<void> {
    const { place } = thread;
    const connected = isLocal(place.target) || (await this.remotes.register(place.target));
    if (!thread.steerable) return this.#attach(thread, place);
    // Codex keeps what it knew of an environment for as long as the thread has it selected.
    if (thread.selectedWhileDown && connected) await this.#replace(thread, []);
    await this.#replace(thread, [thread.environmentAt(place)]);
    thread.selectedWhileDown = !connected;
  }

  /** A subagent that Codex has unloaded comes back with other environments than it had. */
  async restore(thread: CodexThread): Promise<boolean> {
    thread.selected = selectionOf(await this.server.readThread(thread.id));
    const { target, cwd } = thread.place;
    const right = thread.steerable
      ? thread.selected.size === 1 && thread.selected.get(target.id) === cwd
      : thread.selected.has(target.id);
    if (!right) await this.select(thread);
    return !right;
  }

  async #replace(thread: CodexThread, environments: Environment[]): Promise<void> {
    const params = { threadId: thread.id, environments };
    const turnId = thread.turn?.id;
    if (turnId) {
      const reply = await this.server.rpc.request(APP_SERVER.turnSettingsUpdate, { ...params, turnId });
      const { status } = z.object({ status: z.string() }).parse(reply);
      if (status !== 'applied' && thread.turn)
        throw new EnvhopError('busy', `Codex refused the switch (${status}). Try again.`);
    }
    await this.server.rpc.request(APP_SERVER.threadSettingsUpdate, params);
    thread.selected = selectionOf({ environments });
  }

  async #attach(thread: CodexThread, { target, cwd }: Place): Promise<void> {
    // Between turns nothing can be attached; `restore` does it when the next one starts.
    if (thread.selected.has(target.id) || !thread.turn) return;
    const params = { threadId: thread.id, turnId: thread.turn.id, environmentId: target.id, cwd };
    await this.server.rpc.request(APP_SERVER.threadEnvironmentAttach, params);
    thread.selected.set(target.id, cwd);
  }
}
