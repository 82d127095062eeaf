import { settingsFor } from '../../actions/environment.ts';
import { EnvhopError, hasCode, messageOf } from '../../base/error.ts';
import { exitCodeFor } from '../../base/exit-code.ts';
import { formatBytes } from '../../base/text.ts';
import { dropError } from '../../base/trace.ts';
import { endLease } from '../../leases/end.ts';
import { copiesIn } from '../../leases/pull.ts';
import { leaseNamed } from '../../leases/records.ts';
import { typedId } from '../../leases/wording.ts';
import type { Job } from '../../machine/jobs.ts';
import { feedInput, followStreams, removeJob } from '../../machine/streamed-job.ts';
import { isAgent } from '../../policy/agent.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import { LINK_FAILED } from '../linking.ts';
import { bringHome, type Homecoming } from './bring-home.ts';
import type { Outcome, RunContext } from './context.ts';
import type { Sink } from './output.ts';
import type { PassedSignals } from './passed-signals.ts';
import { forgetRun, type RunRecord, runsIn, saveRun } from './records.ts';
import type { RunLink } from './run-link.ts';

export interface RunParts {
  readonly record: RunRecord;
  readonly job: Job;
  readonly workspace: Workspace;
  /** Only for a run whose command stands in for a child of this process. */
  readonly signals?: PassedSignals | undefined;
  /** Another envhop started it. */
  readonly isTakenUp?: boolean;
}

export interface RunStreams {
  readonly stdout: Sink;
  readonly stderr: Sink;
  readonly stdin?: NodeJS.ReadStream;
}

/** After a command that took this long, a pattern that matches nothing keeps the lease: it may only be mistyped. */
const COSTLY_MS = 60_000;

/** A command that has started in a project's copy, until its results are home. */
export class Run {
  #record: RunRecord;
  readonly #saved: Promise<void>;
  /** How the command ended. */
  #ending: Outcome = { status: 0 };
  /** Why nothing more can be done now. */
  #failure: unknown;

  constructor(
    private readonly context: RunContext,
    private readonly link: RunLink,
    private readonly parts: RunParts,
  ) {
    this.#record = parts.record;
    this.#saved = parts.isTakenUp ? Promise.resolve() : this.#save();
  }

  get record(): RunRecord {
    return this.#record;
  }

  /** Leaves a detached run to itself. Throws if the link broke before it started. */
  async leave(): Promise<void> {
    await this.#saved;
    await this.link.retry(() => this.parts.job.wait(0)).finally(() => this.link.close());
  }

  /** Shows the command's output until it ends. A failure is kept for `finish` to report. */
  async follow(streams: RunStreams): Promise<void> {
    const { exit: known, started } = this.#record;
    const { signals, isTakenUp } = this.parts;
    if (known !== undefined) {
      this.#ending = { status: known, exit: known };
      return;
    }
    const inputOver = new AbortController();
    try {
      if (streams.stdin) this.#feed(streams.stdin, inputOver.signal);
      const { exit: reported, isWhole } = await this.link.wait(this.#show(streams));
      const exit = signals?.exitFor(reported) ?? reported;
      const seconds = isTakenUp ? undefined : (Date.now() - Date.parse(started)) / 1000;
      // A file that the output went to is no use then.
      const isSpoilt = !isWhole && !isTakenUp;
      this.#ending = { status: exit || Number(isSpoilt), exit, seconds, ...(isSpoilt && { problem: 'output lost' }) };
    } catch (error) {
      if (hasCode(error, 'job-lost')) this.context.say(messageOf(error));
      else this.#failure = error;
      this.#ending = { status: LINK_FAILED, problem: 'outcome unknown' };
    } finally {
      signals?.stop();
      inputOver.abort();
      streams.stdin?.pause();
      await Promise.all([streams.stdout.end(), streams.stderr.end()]);
    }
  }

  /** Brings the results home, and ends the lease unless that would lose some. `rescue` is for a target that has gone. */
  async finish(rescue: (record: RunRecord) => Promise<Outcome | undefined>): Promise<Outcome> {
    const { job, workspace, isTakenUp } = this.parts;
    await this.#saved;
    try {
      if (this.#failure !== undefined) {
        job.leave();
        throw this.#failure;
      }
      job.release();
      this.#record = { ...this.#record, exit: this.#ending.exit };
      const home = await bringHome(this.context, this.link, workspace, this.#record);
      const { changes, artifacts, problem } = home;
      const isDone = this.#record.lease ? await this.#endLease(home) : !home.lacksArtifacts;
      if (isDone && isTakenUp && !this.#record.lease) await this.link.retry((machine) => removeJob(machine, job));
      if (isDone) await forgetRun(this.#record);
      else await this.#keep();
      const status = this.#ending.status || Number(problem !== undefined);
      return { ...this.#ending, status, changes, artifacts, ...(problem && { problem }) };
    } catch (error) {
      await this.#save();
      const isCutOff =
        this.#failure !== undefined || hasCode(error, 'link-lost', 'unreachable', 'hop-refused', 'replaced');
      const isAbandoned = this.link.signal.aborted;
      this.link.close();
      const rescued = isCutOff && !isAbandoned ? await rescue(this.#record) : undefined;
      if (rescued) return { ...this.#ending, ...rescued };
      const outcome = this.#giveUp(error);
      return isCutOff || isAbandoned ? outcome : { ...outcome, status: this.#ending.status || 1 };
    } finally {
      this.link.close();
    }
  }

  async #show({ stdout, stderr }: RunStreams): Promise<{ exit: number; isWhole: boolean }> {
    const { link, context } = this;
    let hasGap = false;
    const output = {
      stdout: stdout.write,
      ...(this.#record.keepsStderrApart && { stderr: stderr.write }),
      // What an agent's shell prints goes into its conversation.
      ...(isAgent() && { masked: Object.values(settingsFor(link.reconnector).passed) }),
      onGap(bytes: number) {
        hasGap = true;
        context.say(`${formatBytes(bytes)} of the output are no longer kept.`);
      },
    };
    const { exit, remark } = await followStreams(link.reconnector, this.parts.job, output, link.signal);
    if (remark) context.say(remark.slice(1, -1));
    return { exit, isWhole: !hasGap && !remark };
  }

  /** A command must not take input that was cut short for the whole. */
  #feed(stdin: NodeJS.ReadStream, over: AbortSignal): void {
    const { job } = this.parts;
    const signal = AbortSignal.any([over, this.link.signal]);
    feedInput(this.link.reconnector, job, stdin, signal).catch(async (error: unknown) => {
      if (signal.aborted || job.state.exit !== undefined) return;
      this.context.say(`${messageOf(error)} The command is ended, since it cannot get all of its input.`);
      await job.end().catch(dropError('ending a command that lacks its input'));
    });
  }

  /** Returns whether this run needs it no longer. */
  async #endLease({ problem, hasUnmatched }: Homecoming): Promise<boolean> {
    const { lease: name = '', exit, started } = this.#record;
    const lease = leaseNamed(name);
    if (!lease) return true;
    const mayBeMistyped = hasUnmatched && exit === 0 && Date.now() - Date.parse(started) > COSTLY_MS;
    if (problem !== undefined || mayBeMistyped) {
      this.context.say(`The lease is kept, so that nothing is lost. To end it: envhop rm ${typedId(lease)}`);
      return false;
    }
    this.link.close();
    // The person may have pushed another project there, or started another run.
    const copies = copiesIn(lease, dropError('reading the copies of a project'));
    if (copies.length > 1 || runsIn(lease).length > 1)
      this.context.say(`The lease is kept, since it holds other work too. To end it: envhop rm ${typedId(lease)}`);
    else await endLease(this.context.machines, lease, { pull: false });
    return true;
  }

  async #keep(): Promise<void> {
    await this.#save();
    this.context.say(`To bring the rest home: envhop run --attach ${this.#record.id}`);
  }

  /** `error` is a signal's name if that ended the wait. */
  #giveUp(error: unknown): Outcome {
    const { interrupts, say } = this.context;
    const isInterrupted = interrupts.waiting.aborted;
    if (!isInterrupted && !(error instanceof EnvhopError)) throw error;
    if (!isInterrupted) say(messageOf(error));
    const advice =
      this.#failure === undefined
        ? 'Its results are not all home. To try again'
        : 'The command may still be running. To follow it and get its results';
    say(`${advice}: envhop run --attach ${this.#record.id}`);
    const status = isInterrupted ? exitCodeFor(interrupts.waiting.reason) : LINK_FAILED;
    return { ...this.#ending, status, problem: this.#ending.problem ?? 'results not home' };
  }

  /** A full disk here must not end the command there. */
  #save(): Promise<void> {
    return saveRun(this.#record).catch((error: unknown) => this.context.say(messageOf(error)));
  }
}
