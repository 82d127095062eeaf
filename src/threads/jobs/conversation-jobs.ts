import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { EnvhopError, hasCode, messageOf } from '../../base/error.ts';
import { plainLine } from '../../base/text.ts';
import { dropError } from '../../base/trace.ts';
import { isLocal } from '../../hops/target.ts';
import type { Machine } from '../../machine/machine.ts';
import type { Machines } from '../../machine/machines.ts';
import type { Agent } from '../agent.ts';
import type { Environments } from '../commands/environments.ts';
import type { Entry } from '../entry.ts';
import type { Thread } from '../thread.ts';
import { type Followed, idOf, KnownJob } from './known-job.ts';
import { type JobRecord, loadJobs, saveJobs } from './records.ts';

interface Parts<T extends Thread> {
  readonly agent: Agent<T>;
  readonly machines: Machines;
  readonly entry: Entry<T>;
  readonly environments: Environments<T>;
}

/** For one conversation. Those whose end was reported make room for new ones. */
const MAX_JOBS = 50;
/** A target that waits for a login, or is down, holds up a list no longer. */
const LOOK_MS = 20_000;

/** The jobs that each conversation can follow by id. Its subagents share them, and a resume finds the detached ones again. */
export class ConversationJobs<T extends Thread = Thread> {
  readonly #byConversation = new Map<Thread, Map<string, KnownJob>>();
  /** The conversations that have heard, in this run, what became of their jobs. */
  readonly #recapped = new WeakSet<Thread>();
  /** So that an older list never lands on a newer one. */
  readonly #oneAtATime = pLimit(1);

  constructor(private readonly parts: Parts<T>) {}

  /** Throws if the conversation has as many as it can follow. */
  makeRoom(thread: T): void {
    const jobs = this.#of(thread);
    if (jobs.size < MAX_JOBS) return;
    const ended = [...jobs.values()].find(({ isReported }) => isReported);
    if (ended) jobs.delete(ended.id);
    else throw new EnvhopError('over-limit', `Nothing ran: this conversation has ${MAX_JOBS} jobs. End some.`);
  }

  async add(thread: T, job: Followed, label: string, isDetached: boolean): Promise<KnownJob> {
    const known = new KnownJob(job, label, isDetached);
    this.#of(thread).set(known.id, known);
    if (isDetached) await this.#save(thread);
    return known;
  }

  /** For a command that another tool has started, and that now outlives the conversation. It never rejects. */
  async adopt(thread: T, job: Followed, label: string): Promise<void> {
    const add = async () => this.find(thread, idOf(job))?.isDetached || this.add(thread, job, label, true);
    await add().catch(dropError("adding to a conversation's jobs"));
  }

  find(thread: T, id: string): KnownJob | undefined {
    return this.#of(thread).get(id);
  }

  /** Those of this run's conversations whose end nobody has heard of. */
  running(): { conversation: Thread; known: KnownJob }[] {
    return [...this.#byConversation].flatMap(([conversation, jobs]) =>
      [...jobs.values()]
        .filter(({ job, isReported }) => !isReported && job.state.exit === undefined)
        .map((known) => ({ conversation, known })),
    );
  }

  /** The model has been told of its end. A detached job's output can still be read. */
  async noteReported(thread: T, known: KnownJob): Promise<void> {
    if (known.isReported || !this.#of(thread).has(known.id)) return;
    known.isReported = true;
    if (known.isDetached) await this.#save(thread);
  }

  /** For a job whose output is of no more use. */
  async forget(thread: T, job: Followed): Promise<void> {
    const known = this.#byConversation.get(thread.root)?.get(idOf(job));
    if (known && this.#of(thread).delete(known.id) && known.isDetached) await this.#save(thread);
  }

  /** The detached jobs in a target that others started: an earlier conversation, or the person. Running ones come last. */
  async othersIn(thread: T, machine: Machine): Promise<KnownJob[]> {
    const { jobs } = await machine.listJobs();
    const masked = this.parts.environments.maskedIn(machine.target);
    return jobs
      .filter(({ id, detached, isServer, inner }) => detached && !isServer && !inner && !this.find(thread, id))
      .sort((a, b) => Number(a.running) - Number(b.running) || Number(a.started) - Number(b.started))
      .map((listed) => new KnownJob(machine.jobAt({ ...listed, masked }), listed.command, true));
  }

  /** A line for each of the conversation's jobs whose end the model has not been told of. */
  async describeOwn(thread: T): Promise<string[]> {
    this.#recapped.add(thread);
    const untold = [...this.#of(thread).values()].filter(({ isReported }) => !isReported);
    return this.describe(thread, untold.slice(-MAX_JOBS));
  }

  describe(thread: T, jobs: readonly KnownJob[]): Promise<string[]> {
    return Promise.all(
      jobs.map(async (known) => {
        const late = sleep(LOOK_MS, 'not known, since that target has not answered', { ref: false });
        const state = await Promise.race([this.#look(thread, known), late]);
        if (known.job.state.exit !== undefined) await this.noteReported(thread, known);
        return `  ${known.id} in ${known.target.id}, \`${known.label}\`: ${state}`;
      }),
    );
  }

  /** What to tell a model that has lost track of its jobs, as after a resume or a compaction. It never rejects. */
  async recap(thread: T): Promise<string[]> {
    if (thread.parent) return [];
    try {
      const lines = await this.describeOwn(thread);
      return lines.length > 0 ? [['Your earlier jobs, which env_jobs can follow:', ...lines].join('\n')] : [];
    } catch (error) {
      return [`Your earlier jobs cannot be listed. ${messageOf(error)}`];
    }
  }

  /** The same once in a run, for an agent that does not say when it resumes. */
  async firstRecap(thread: T): Promise<string[]> {
    return this.#recapped.has(thread) ? [] : this.recap(thread);
  }

  async #look(thread: T, known: KnownJob): Promise<string> {
    try {
      if (!isLocal(known.target)) await this.parts.entry.reachUnasked(thread, known.target);
      const line = await known.lastLine();
      const { state, remark } = known.job;
      const printed = line ? `Last line: ${JSON.stringify(line)}` : 'No output.';
      return [state.exit === undefined ? 'running.' : `exit ${state.exit}.`, remark, printed].filter(Boolean).join(' ');
    } catch (error) {
      if (!hasCode(error, 'job-lost', 'replaced')) return `not known. ${plainLine(messageOf(error))}`;
      await this.forget(thread, known.job);
      return 'its files are gone, as after a restart there, so its outcome is unknown.';
    }
  }

  #of({ root }: Thread): Map<string, KnownJob> {
    const open = this.#byConversation.get(root);
    if (open) return open;
    const earlier = root.ephemeral ? [] : loadJobs(root.id).map((record) => this.#takeUp(record));
    if (earlier.length === 0) this.#recapped.add(root);
    const jobs = new Map(earlier.map((known) => [known.id, known]));
    this.#byConversation.set(root, jobs);
    return jobs;
  }

  #takeUp({ label, isReported, ...location }: JobRecord): KnownJob {
    const { agent, machines, environments } = this.parts;
    const machine = machines.to(location.target);
    const masked = environments.maskedIn((location.inner ?? location).target);
    const own = location.part === undefined ? undefined : agent.keptCommand?.(machine, location, masked);
    return new KnownJob(own ?? machine.jobAt({ ...location, masked }), label, true, isReported);
  }

  /** A job that has started must be reported, also when this machine's disk is full. */
  async #save(thread: T): Promise<void> {
    const { id, ephemeral } = thread.root;
    const records = [...this.#of(thread).values()].filter(({ isDetached }) => isDetached).map(({ record }) => record);
    if (!ephemeral) await this.#oneAtATime(saveJobs, id, records).catch(dropError("saving a conversation's jobs"));
  }
}
