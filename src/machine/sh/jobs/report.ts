import { EnvhopError } from '../../../base/error.ts';

/** What a job's folder says of it. */
export interface JobState {
  /** The command's exit code; 128 plus the signal, if one ended it. */
  readonly exit?: number;
  /** Nothing can add to the output any more. A background process keeps it open past the exit. */
  readonly closed: boolean;
  /** The disk was full at some time, so that some output is missing and uncounted. */
  readonly lossy: boolean;
}

/** A run of a job's output. */
export interface Slice {
  /** Past the offset that was asked for, if the bytes there are no longer kept. */
  readonly start: number;
  readonly bytes: Buffer;
  /** How much the job has printed in all. */
  readonly total: number;
}

export function parseState(names: string): JobState & { readonly running: boolean } {
  const words = names.split(' ');
  const code = words.map((word) => /^exit\.(\d{1,3})$/.exec(word)?.[1]).find(Boolean);
  return {
    exit: code === undefined ? undefined : Number(code),
    closed: words.includes('closed'),
    lossy: words.includes('lossy'),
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

export function parsePoll(reply: Buffer, from: number, most: number) {
  const [names, numbers, bytes] = splitReport(reply);
  const [, start, total] = (/^(\d{1,15}) (\d{1,15})$/.exec(numbers) ?? []).map(Number);
  if (start === undefined || total === undefined || start < from || bytes.length > most) {
    throw new EnvhopError("The target's report on the command made no sense.");
  }
  // The output may have grown between its measuring and its reading.
  const slice: Slice = { start, bytes, total: bytes.length > 0 ? Math.max(total, start + bytes.length) : total };
  return { state: parseState(names), slice };
}
