import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { EnvhopError, hasCode } from '../../../base/error.ts';
import { tailOf } from '../../../base/reader.ts';
import type { Script } from '../../../base/script.ts';
import { lastLine } from '../../../base/text.ts';
import { dropError } from '../../../base/trace.ts';
import type { Machine } from '../../machine.ts';
import WITH_INPUT from './with-input.sh';

/** One run of a sync's script. */
export interface Exchange {
  readonly script: Script;
  readonly args: readonly string[];
  readonly input: Iterable<Buffer> | AsyncIterable<Buffer>;
  /** It is expected to take moments and to move little, so it can go over the live shell, in one round trip. */
  readonly isQuick: boolean;
  readonly signal?: AbortSignal;
}

export interface Reply {
  readonly output: AsyncIterable<Buffer> | Iterable<Buffer>;
  /** Why the output is not whole. Ask only once it has ended. */
  failure(): Promise<EnvhopError>;
  close(): void;
}

/** Where printf is a program, its argument holds 128 KB. */
const MAX_QUICK_INPUT = 120_000;
/** As in with-input.sh. */
const MAX_QUICK_OUTPUT = 15e6;
const READ_AHEAD_BYTES = 4 << 20;

/** Only a script that is safe to repeat may print much: one whose output does not fit the live shell is run again. */
export async function exchange(machine: Machine, request: Exchange): Promise<Reply> {
  const { script, args, isQuick, signal } = request;
  signal?.throwIfAborted();
  if (!isQuick) return onStream(machine, request);
  const pieces: Buffer[] = [];
  for await (const piece of request.input) pieces.push(piece);
  const format = asFormat(Buffer.concat(pieces));
  if (format.length <= MAX_QUICK_INPUT) {
    const { stdout, stderr } = await machine.run({ script: WITH_INPUT, args: [format, script.text, ...args] });
    if (stdout.length < MAX_QUICK_OUTPUT)
      return { output: [stdout], failure: async () => failed(machine, stderr), close() {} };
  }
  return onStream(machine, { ...request, input: pieces });
}

async function onStream(machine: Machine, { script, args, input, signal }: Exchange): Promise<Reply> {
  // The first of the input is made while the stream opens.
  const source = Readable.from(withTurns(input), { objectMode: false, highWaterMark: READ_AHEAD_BYTES });
  source.on('error', dropError('making the input of a sync')).read(0);
  const child = await machine.spawn({ script, args }).catch((error: unknown) => {
    source.destroy();
    throw error;
  });
  const words = tailOf(child.stderr).catch(dropError('reading what a sync said'));
  let inputError: unknown;
  // When the script stops reading, its own words say why.
  pipeline(source, child.stdin).catch((error: unknown) => {
    inputError = error;
  });
  signal?.addEventListener('abort', child.destroy);
  return {
    output: child.stdout.rest(),
    async failure() {
      signal?.throwIfAborted();
      if (inputError instanceof EnvhopError) return inputError;
      // This machine's disk, not the target's.
      if (hasCode(inputError, 'ENOSPC', 'EDQUOT')) throw inputError;
      await child.status;
      return failed(machine, (await words) ?? '');
    },
    close() {
      signal?.removeEventListener('abort', child.destroy);
      child.destroy();
    },
  };
}

/** The link needs the event loop meanwhile. */
async function* withTurns(input: Exchange['input']): AsyncGenerator<Buffer> {
  for await (const piece of input) {
    yield piece;
    await nextTurn();
  }
}

/** Returns a reply's parts, which NULs divide, once `isWhole` has accepted them. */
export async function partsOf(
  reply: Reply,
  maxBytes: number,
  isWhole: (parts: string[]) => boolean,
): Promise<string[]> {
  try {
    let text = '';
    for await (const piece of reply.output) {
      text += piece.toString('latin1');
      if (text.length > maxBytes) throw new EnvhopError('over-limit', 'The copy holds too many files to list.');
    }
    const parts = text.split('\0');
    if (isWhole(parts)) return parts;
    throw await reply.failure();
  } finally {
    reply.close();
  }
}

function failed({ target }: Machine, words: string): EnvhopError {
  if (/no space|quota/i.test(words))
    return new EnvhopError('no-space', `The disk in ${target.id} is full. Make room there.`);
  const cause = lastLine(words).replace(/\.$/, '') || 'its reply made no sense';
  return new EnvhopError('failed', `Cannot sync with ${target.id}: ${cause}.`);
}

const asFormat = (bytes: Buffer): string =>
  bytes
    .toString('latin1')
    .replace(/^-|[^\n -~]|['%\\]/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, '0')}`);
