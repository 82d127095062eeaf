// Reads what control/poll.sh and spool/relay.sh say of a job.
import { EnvhopError } from '../../../base/error.ts';
import type { JobState, Slice } from '../../jobs.ts';

/** What the names of a job's files say of it. */
export interface FolderState extends JobState {
  /** The disk was full at some time, so that some output is missing and uncounted. */
  readonly lossy: boolean;
  /** The folder was deleted and made again, and some of its output is not back. */
  readonly restored: boolean;
  readonly running: boolean;
}

export function parseState(names: string): FolderState {
  const words = names.split(' ');
  const code = words.map((word) => /^exit\.(\d{1,3})$/.exec(word)?.[1]).find(Boolean);
  return {
    exit: code === undefined ? undefined : Number(code),
    closed: words.includes('closed'),
    lossy: words.includes('lossy'),
    restored: words.includes('restored'),
    running: words.includes('running'),
  };
}

/** Notices and polls both are two lines, then bytes. */
export function splitReport(report: Buffer): [first: string, second: string, bytes: Buffer] {
  const first = report.indexOf('\n');
  const second = report.indexOf('\n', first + 1);
  if (second < 0) return ['', '', Buffer.alloc(0)];
  return [report.toString('utf8', 0, first), report.toString('utf8', first + 1, second), report.subarray(second + 1)];
}

export function parsePoll(reply: Buffer, from: number, most: number): { state: FolderState; slice: Slice } {
  const [names, numbers, bytes] = splitReport(reply);
  const [, start, total] = (/^(\d{1,15}) (\d{1,15})$/.exec(numbers) ?? []).map(Number);
  if (start === undefined || total === undefined || start < from || bytes.length > Math.max(most, 0)) {
    throw new EnvhopError('bad-reply', "The target's report on the command made no sense.");
  }
  // The output may have grown between its measuring and its reading.
  const slice: Slice = { start, bytes, total: bytes.length > 0 ? Math.max(total, start + bytes.length) : total };
  return { state: parseState(names), slice };
}
