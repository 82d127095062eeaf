// Waits for a job's exit, for some of its output or for a port, and says how it stands.

import { stripVTControlCharacters } from 'node:util';
import { EnvhopError, hasCode, messageOf } from '../../base/error.ts';
import type { Machine } from '../../machine/machine.ts';
import { OutputCursor } from '../../machine/output-cursor.ts';
import type { Followed, KnownJob } from '../../threads/jobs/known-job.ts';
import { type Output, readOutput } from './output.ts';
import type { Waiting } from './session.ts';

export interface Conditions {
  /** Text in the output that has not been shown yet. */
  readonly until?: string;
  readonly port?: number;
}

interface Wait extends Conditions, Waiting {
  readonly machine: Machine;
}

const TAIL_BYTES = 8000;
const PAGE_BYTES = 1 << 20;
/** The text may lie across two reads, with colours inside it. */
const OVERLAP_BYTES = 4000;

export interface Report {
  /** The state on its first line, then the output that is new. */
  readonly text: string;
  readonly exit: number | undefined;
  /** It names the job's file for what it leaves out. */
  readonly cut: boolean;
}

export async function waitFor(known: KnownJob, wait: Wait): Promise<Report> {
  try {
    const { exit, isMet } = await follow(known, wait);
    const { text, next, cut } = await (known.isDetached ? tail(known, wait) : headAndTail(known, known.shown, wait));
    known.shown = next;
    const state = exit === undefined ? 'running' : `exit ${exit}`;
    const heading = exit !== undefined && !known.isDetached ? state : `${state}, job ${known.id}`;
    return { text: [heading + outcome(wait, isMet), known.job.remark, text].filter(Boolean).join('\n'), exit, cut };
  } catch (error) {
    if (!(error instanceof EnvhopError) || hasCode(error, 'job-lost')) throw error;
    const advice = `Job ${known.id} may still be running: do not start it again, but follow it with env_jobs.`;
    throw new EnvhopError(error.code, `${messageOf(error)}\n${advice}`, { cause: error });
  }
}

async function follow({ job, shown, isDetached }: KnownJob, { until, port, machine, ms, signal, note }: Wait) {
  const live = until !== undefined || port !== undefined;
  const scanner = until === undefined ? undefined : new Scanner(job, shown, until);
  const met = new AbortController();
  let isMet = false;
  const read = async () => {
    const hasGrown = (await scanner?.readOn()) ?? false;
    isMet = live && (scanner?.hasFound ?? true) && (port === undefined || (await machine.isListening(port)));
    if (isMet && job.state.exit === undefined) met.abort();
    return hasGrown;
  };
  // One from an earlier run may be over already, and nothing announces that.
  if (isDetached) await job.read(0, 0);
  const onOutage = () => note('link lost, reconnecting');
  const exit = await job
    .follow({ read, live, ms, signal: AbortSignal.any([signal, met.signal]), onOutage })
    .catch((error: unknown) => (error === met.signal.reason ? undefined : Promise.reject(error)));
  return { exit, isMet };
}

function outcome({ until, port }: Conditions, isMet: boolean): string {
  const awaited = [until !== undefined && JSON.stringify(until), port !== undefined && `port ${port}`].filter(Boolean);
  return awaited.length === 0 ? '' : `. ${isMet ? 'Saw' : 'Has not seen'} ${awaited.join(' and ')}.`;
}

class Scanner {
  hasFound = false;
  #recent = Buffer.alloc(0);
  readonly #cursor: OutputCursor;

  constructor(
    job: Followed,
    shown: number,
    private readonly text: string,
  ) {
    this.#cursor = new OutputCursor((from) => job.read(from, this.hasFound ? 0 : PAGE_BYTES), shown);
  }

  /** Returns whether there was new output. */
  readOn(): Promise<boolean> {
    return this.#cursor.readNew((bytes) => {
      const joined = Buffer.concat([this.#recent, bytes]);
      this.hasFound = stripVTControlCharacters(joined.toString()).includes(this.text);
      this.#recent = joined.subarray(-OVERLAP_BYTES);
    });
  }
}

const headAndTail = ({ job }: KnownJob, from: number, { maxText }: Wait): Promise<Output> =>
  readOutput(job, from, false, 'Look in', maxText);

async function tail(known: KnownJob, wait: Wait): Promise<Output> {
  const { job, shown } = known;
  const { total } = await job.read(0, 0);
  if (total <= shown && shown > 0)
    return { text: `[No new output. The last line was: ${await known.lastLine()}]`, next: shown, cut: false };
  const from = Math.max(shown, total - Math.min(TAIL_BYTES, wait.maxText ?? Infinity));
  const output = await headAndTail(known, from, wait);
  if (from === shown) return output;
  const gap = `[Earlier output is left out.${job.outputFile && ` It starts in ${job.outputFile}.`}]`;
  return { ...output, text: `${gap}\n${output.text.replace(/^.{0,1000}\n(?=.)/, '')}`, cut: true };
}
