import { posix } from 'node:path';
import { inertOutput, lastLine } from '../../base/text.ts';
import { visibleLine } from '../../base/visible.ts';
import type { Target } from '../../hops/target.ts';
import type { Job } from '../../machine/jobs.ts';
import type { JobRecord } from './records.ts';

/** What it takes to follow a command. One that an agent's own runtime started is no job of its own, and has this much. */
export type Followed = Pick<
  Job,
  'target' | 'folder' | 'part' | 'inner' | 'state' | 'remark' | 'outputFile' | 'read' | 'follow' | 'end' | 'release'
>;

/** A command that still runs as its conversation ends. */
export interface RunningCommand {
  readonly job: Followed;
  /** The id of the thread that started it. */
  readonly owner: string;
  readonly label: string;
  /** Lets it outlive the conversation. */
  keep(): Promise<void>;
}

const ID_LENGTH = 8;
const LAST_LINE_BYTES = 2000;

export const idOf = ({ folder, part }: Followed): string => (part ?? posix.basename(folder)).slice(-ID_LENGTH);

/** Where the command itself is, whichever hop holds its terminal. */
export const targetOf = (job: Followed): Target => (job.inner ?? job).target;

/** A job that the model can name by its id. */
export class KnownJob {
  readonly id: string;
  readonly target: Target;
  readonly label: string;
  /** How much of its output the model has seen in this run. */
  shown = 0;

  constructor(
    readonly job: Followed,
    label: string,
    /** It outlives the conversation. */
    public isDetached: boolean,
    /** The model has been told of its end. */
    public isReported = false,
  ) {
    this.id = idOf(job);
    this.target = targetOf(job);
    this.label = visibleLine(label, 200);
  }

  get record(): JobRecord {
    const { target, folder, part, inner } = this.job;
    return { target, folder, part, inner, label: this.label, isReported: this.isReported };
  }

  /** Also brings its state up to date. */
  async lastLine(): Promise<string> {
    const { total } = await this.job.read(0, 0);
    const { bytes } = await this.job.read(Math.max(0, total - LAST_LINE_BYTES), LAST_LINE_BYTES);
    return lastLine(inertOutput(bytes.toString()));
  }
}
