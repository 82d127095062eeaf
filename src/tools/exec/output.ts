import { stripVTControlCharacters } from 'node:util';
import { inertLines, inertOutput, megabytes } from '../../base/text.ts';
import { type Job, KEPT_HEAD_BYTES } from '../../machine/jobs.ts';
import { MAX_TEXT } from '../tool.ts';
import { withoutRedraws } from './redraws.ts';

export interface Output {
  readonly text: string;
  /** The offset of the first byte that is not shown yet. */
  readonly next: number;
  /** Its middle was left out. */
  readonly cut: boolean;
}

/** Output that is mostly redraws is read whole up to this size, so that the real lines among them are found. */
const MOST_REDRAWN = 4 << 20;

/** What a job has printed since `from`: all of it, or its head and its tail. Only those cross the link. */
export async function readOutput(
  job: Pick<Job, 'read' | 'state' | 'outputFile' | 'target'>,
  from: number,
  onTerminal: boolean,
  howToRead = 'Use read_file or search on',
  maxText = MAX_TEXT,
): Promise<Output> {
  const half = Math.floor(maxText / 2);
  const clean = (bytes: Buffer) => {
    const text = withoutRedraws(bytes.toString());
    return onTerminal ? inertOutput(text) : inertLines(stripVTControlCharacters(text).replace(/\r+(?![\r\n])/g, '\n'));
  };
  const { closed } = job.state;
  const whole = (read: Buffer): Output => {
    const bytes = closed ? read : wholeAtEnd(read);
    return { text: clean(bytes), next: from + bytes.length, cut: false };
  };
  const first = await job.read(from, maxText);
  if (first.start === from && first.total - from <= maxText) return whole(first.bytes);
  const last = await job.read(Math.max(first.start, first.total - half), half);
  if (first.start === from && first.total - from <= MOST_REDRAWN && [first.bytes, last.bytes].some(isMostlyRedraws)) {
    const all = whole((await job.read(from, first.total - from)).bytes);
    if (Buffer.byteLength(all.text) <= maxText) return all;
  }
  const head = first.start === from ? wholeAtEnd(toLastLine(first.bytes.subarray(0, half))) : Buffer.alloc(0);
  const rest = closed ? last.bytes : wholeAtEnd(last.bytes);
  const tail = fromFirstLine(rest);
  const next = last.start + rest.length;
  const gap = `[${next - tail.length - from - head.length} bytes left out. ${howToRead} ${whereKept(job, last.total)}]`;
  return { text: `${clean(head).replace(/(?<=[^\n])$/, '\n')}${gap}\n${clean(tail)}`, next, cut: true };
}

function isMostlyRedraws(bytes: Buffer): boolean {
  const text = bytes.toString();
  return withoutRedraws(text).length < text.length / 2;
}

function whereKept({ outputFile, target }: Pick<Job, 'outputFile' | 'target'>, total: number): string {
  const file = `${outputFile} in ${target.id}`;
  if (total <= KEPT_HEAD_BYTES) return `${file} for all of the output.`;
  return `${file} for the first ${megabytes(KEPT_HEAD_BYTES)}; for all, send the output to a file.`;
}

/** Lines are kept whole unless one is very long. */
const SLACK = 1000;

function toLastLine(bytes: Buffer): Buffer {
  const end = bytes.lastIndexOf('\n') + 1;
  return end > bytes.length - SLACK ? bytes.subarray(0, end) : bytes;
}

function fromFirstLine(bytes: Buffer): Buffer {
  const start = bytes.subarray(0, SLACK).indexOf('\n') + 1;
  return bytes.subarray(start || Math.max(0, bytes.subarray(0, 4).findIndex(startsCharacter)));
}

const startsCharacter = (byte: number): boolean => byte >> 6 !== 0b10;

/** Leaves out a character of which only the first bytes are there. */
function wholeAtEnd(bytes: Buffer): Buffer {
  const ending = bytes.subarray(-3);
  const start = ending.findLastIndex(startsCharacter);
  const length = Math.clz32(~((ending[start] ?? 0) << 24));
  return length > ending.length - start ? bytes.subarray(0, start - ending.length) : bytes;
}
