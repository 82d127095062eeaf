// Drives a hop's `Creator` in the target where it creates: one request makes one thing, or nothing.
import { setTimeout as sleep } from 'node:timers/promises';
import { EnvhopError, hasCode, messageOf, reworded } from '../base/error.ts';
import { scriptArgv } from '../base/script.ts';
import { plainLine } from '../base/text.ts';
import { traceDropped } from '../base/trace.ts';
import type { Created, CreateRequest, Creator, Identified, Limits, WaitOptions, Wanted } from '../hops/creation.ts';
import { EngineError, withArticle } from '../hops/creation.ts';
import type { Target } from '../hops/target.ts';
import type { Machines } from './machines.ts';
import { throughOutages } from './outages.ts';
import ENFORCE_LIMITS from './sh/leases/enforce-limits.sh';
import { nearSide } from './sh/leases/near.ts';
import RUN_UNLISTED from './sh/leases/run-unlisted.sh';

const OUTAGE_MS = 60_000;
/** A place in a queue is worth more patience. */
const PENDING_OUTAGE_MS = 3_600_000;
const MAX_TRIES = 3;
const FIRST_POLL_MS = 200;
const LONGEST_POLL_MS = 5000;

/** The first process of a lease, which ends at either limit. */
export const limitsCommand = (name: string, { ttlSeconds, idleSeconds }: Limits, { isContainer }: Creator): string[] =>
  scriptArgv(
    RUN_UNLISTED,
    ENFORCE_LIMITS.text,
    name,
    String(ttlSeconds),
    String(idleSeconds),
    isContainer ? 'own' : '',
  );

/** One engine in one target. */
export class Engine {
  constructor(
    private readonly machines: Machines,
    readonly host: Target,
    readonly creator: Creator,
  ) {}

  /** Returns once it runs. After a failure nothing is left, unless the error's code is `link-lost`. */
  async create(request: CreateRequest, options: WaitOptions = {}): Promise<Created> {
    let known: Identified | undefined;
    try {
      const created = await this.#createOnce(request, options);
      known = { ...request, id: created.id, scope: created.scope };
      return await this.#untilRunning(known, created, options);
    } catch (error) {
      const isUntouched = !known && error instanceof EngineError && hasCode(error, 'missing-program', 'unreachable');
      if (!isUntouched) await this.#removeAfter(error, known ?? request);
      if (!hasCode(error, 'link-lost')) options.signal?.throwIfAborted();
      throw this.#explained(`create ${withArticle(this.creator.noun)}`, error);
    }
  }

  find(wanted: Wanted): Promise<Created | undefined> {
    return this.#doing(`look for ${wanted.name}`, this.creator.find(this.#near(), wanted));
  }

  remove(known: Identified): Promise<void> {
    return this.#doing(`remove ${known.name}`, this.creator.remove(this.#near(), known));
  }

  /** These two do nothing where the engine keeps no disk. */
  async start(known: Identified): Promise<void> {
    await this.#doing(`start ${known.name}`, this.creator.disk?.start(this.#near(), known));
  }

  async stop(known: Identified): Promise<void> {
    await this.#doing(`stop ${known.name}`, this.creator.disk?.stop(this.#near(), known));
  }

  /** A request whose reply was lost may have been carried out, or may still be. */
  async #createOnce(request: CreateRequest, options: WaitOptions): Promise<Created> {
    let loss: unknown;
    for (let tries = 1; ; tries++) {
      try {
        return await this.creator.create(this.#near(options), request);
      } catch (error) {
        if (hasCode(error, 'link-lost')) loss = error;
        // After a loss, only the engine's own no says that nothing was made.
        else if (!loss || (error instanceof EngineError && !hasCode(error, 'conflict', 'unreachable'))) throw error;
      }
      const found = await this.#findThroughOutages(request, options, OUTAGE_MS).catch((error: unknown) => {
        traceDropped('looking for what a lost request made', error);
        throw loss;
      });
      if (found) return this.#takeUp(request, found);
      if (!this.creator.hasUniqueNames || tries === MAX_TRIES || options.signal?.aborted) throw loss;
    }
  }

  /** The client may have been ended between making it and starting it. */
  async #takeUp(request: CreateRequest, found: Created): Promise<Created> {
    if (found.state !== 'stopped' || found.exitCode !== undefined || !this.creator.disk) return found;
    await this.creator.disk.start(this.#near(), { ...request, id: found.id, scope: found.scope });
    return { ...found, state: 'running' };
  }

  async #untilRunning(known: Identified, first: Created, options: WaitOptions): Promise<Created> {
    const { signal, onProgress } = options;
    let [created, said]: [Created | undefined, string] = [first, ''];
    for (let ms = FIRST_POLL_MS; created?.state === 'pending'; ms = Math.min(ms * 1.5, LONGEST_POLL_MS)) {
      const text = `Waiting for the ${this.creator.noun}${created.detail ? `: ${plainLine(created.detail)}` : ''}`;
      if (text !== said) onProgress?.(text);
      said = text;
      await sleep(ms, undefined, { signal });
      created = await this.#findThroughOutages(known, options, PENDING_OUTAGE_MS);
    }
    signal?.throwIfAborted();
    if (created?.state === 'running') return created;
    const cause = `it ended before it was ready${created?.detail ? `: ${plainLine(created.detail)}` : ''}`;
    throw new EngineError('failed', { cause, advice: '' });
  }

  #findThroughOutages(wanted: Wanted, { signal, onProgress }: WaitOptions, ms: number) {
    const deadline = performance.now() + ms;
    return throughOutages(() => this.creator.find(this.#near(), wanted), {
      deadline: () => deadline,
      signal,
      onOutage: () => onProgress?.(`Reconnecting to ${this.host.id}`),
    });
  }

  async #removeAfter(failure: unknown, wanted: Wanted): Promise<void> {
    try {
      const { id, scope } = wanted.id ? wanted : ((await this.creator.find(this.#near(), wanted)) ?? wanted);
      if (id) await this.creator.remove(this.#near(), { ...wanted, id, scope });
    } catch (error) {
      // An engine that refused the request may refuse the question too, and has then made nothing.
      if (!wanted.id && failure instanceof EngineError && error instanceof EngineError) return;
      const left = `The ${this.creator.noun} ${wanted.name} may be left on ${this.host.id}`;
      throw new EnvhopError('link-lost', `${left}: ${messageOf(error)}`, { cause: failure });
    }
  }

  #near(options: WaitOptions = {}) {
    return nearSide(this.machines.to(this.host), this.creator.client, options);
  }

  async #doing<Result>(task: string, work: Promise<Result> | Result): Promise<Result> {
    try {
      return await work;
    } catch (error) {
      throw this.#explained(task, error);
    }
  }

  #explained(task: string, error: unknown): unknown {
    return error instanceof EngineError
      ? reworded(error, `Cannot ${task} on ${this.host.id}: ${error.message}`)
      : error;
  }
}
