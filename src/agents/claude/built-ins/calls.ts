// The calls of Claude Code's own tools that are under way.
import { setTimeout as sleep } from 'node:timers/promises';
import { EnvhopError } from '../../../base/error.ts';
import { isLocal } from '../../../hops/target.ts';
import type { Place } from '../../../threads/place.ts';
import type { Thread } from '../../../threads/thread.ts';
import type { Site } from '../path-rules.ts';
import type { Fetched } from './shadows.ts';

export interface Call {
  readonly id: string;
  readonly tool: string;
  readonly thread: Thread;
  /** Where the thread was when the model made the call. */
  readonly place: Place;
  /** Whether the mod has reported it. Otherwise only a hook has. */
  readonly isFollowed: boolean;
  /** Whether it acts in a target. Claude Code's own files stay on this machine. */
  readonly isAway: boolean;
  /** For the model, after the result. */
  readonly notes: string[];
  /** As the latest stage had it. The person's hooks may change it. */
  input: Record<string, unknown>;
  /** For one of envhop's tools: all that its agent is offered. */
  readonly offered?: readonly string[] | undefined;
  mode?: string;
  /** For one of envhop's tools, if its hook has asked for approval: the question, and where an answer can be saved. */
  approval?: { readonly question: string; readonly savedFor: Place | undefined };
  site?: Site;
  file?: Fetched;
  /** For a command: it is allowed, and its shell has yet to ask where it runs; or it has asked. */
  stage?: 'starting' | 'started';
  wasAsked?: boolean;
}

/** How long the shell of a command in the background may take to ask where it runs. */
const START_MS = 10_000;

export class Calls {
  readonly #open = new Map<string, Call>();
  /** The commands of calls that were given up while their shells were starting. */
  readonly #abandoned = new Set<unknown>();
  readonly #waiting = new Set<() => void>();

  add(call: Omit<Call, 'notes'>): Call {
    const added = { ...call, notes: [] };
    this.#open.set(call.id, added);
    return added;
  }

  find(id: string): Call | undefined {
    return this.#open.get(id);
  }

  get(id: string): Call {
    const call = this.find(id);
    if (call) return call;
    throw new EnvhopError('refused', 'Nothing ran: envhop did not see this call begin. Send it again.');
  }

  end(id: string): void {
    const call = this.find(id);
    if (call?.stage === 'starting') this.#abandoned.add(call.input.command);
    this.#open.delete(id);
    this.#wake();
  }

  /** The Bash calls of a thread that the mod has reported. */
  commandsOf(thread: Thread): Call[] {
    return [...this.#open.values()].filter((call) => call.thread === thread && call.isFollowed && call.tool === 'Bash');
  }

  /** No mod says when a call ends that only a hook has seen. */
  endStep(thread: Thread): void {
    for (const call of this.#open.values()) if (call.thread === thread && !call.isFollowed) this.end(call.id);
  }

  /** A shell is known only by its command, so two calls with the same one start in turn. */
  async start(call: Call): Promise<void> {
    while (this.#open.has(call.id) && this.#starting().some(({ input }) => input.command === call.input.command))
      await this.#changed();
    call.stage = 'starting';
  }

  /** Returns false if its shell never asks. */
  async untilStarted(call: Call): Promise<boolean> {
    const deadline = performance.now() + START_MS;
    while (call.stage === 'starting' && performance.now() < deadline)
      await Promise.race([this.#changed(), sleep(deadline - performance.now(), undefined, { ref: false })]);
    return call.stage !== 'starting';
  }

  /**
   * Returns the call whose shell this is, or nothing for a command that the person or a skill has started, which
   * belongs to `main`. Throws if it may belong somewhere else.
   */
  claim(command: string, main: Thread): Call | undefined {
    const starting = this.#starting().find(({ input }) => input.command === command);
    if (starting) {
      starting.stage = 'started';
      this.#wake();
      return starting;
    }
    if (this.#abandoned.delete(command)) throw unclear();
    const unclaimed = [...this.#open.values()].filter(({ stage }) => stage !== 'started');
    const same = unclaimed.filter(({ input }) => input.command === command);
    if (same.length > 0 && same.every(({ place, isFollowed }) => !isFollowed && isLocal(place.target))) return same[0];
    const suspects = unclaimed.filter(({ stage, isFollowed }) => stage === 'starting' || !isFollowed);
    const isWithMain = ({ place }: Call) =>
      main.isIn(place.target) && (isLocal(place.target) || place.cwd === main.place.cwd);
    if (same.length === 0 && suspects.every(isWithMain)) {
      // Should Claude Code have rewritten the command, its call is still the one that is starting.
      const rewritten = suspects.find(({ stage }) => stage === 'starting');
      if (rewritten) rewritten.stage = 'started';
      this.#wake();
      return rewritten;
    }
    throw unclear();
  }

  #changed(): Promise<void> {
    return new Promise((resolve) => this.#waiting.add(resolve));
  }

  #starting(): Call[] {
    return [...this.#open.values()].filter(({ stage }) => stage === 'starting');
  }

  #wake(): void {
    for (const resolve of this.#waiting) resolve();
    this.#waiting.clear();
  }
}

const unclear = () =>
  new EnvhopError('refused', 'Nothing ran: envhop cannot tell whose command this is. Send it again.');
