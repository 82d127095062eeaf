import { EnvhopError } from '../../../base/error.ts';
import { tailOf } from '../../../base/reader.ts';
import { scriptArgv } from '../../../base/script.ts';
import { plainLine } from '../../../base/text.ts';
import { dropError } from '../../../base/trace.ts';
import { type Answer, type CallOptions, EngineError, type Near, type WaitOptions } from '../../../hops/creation.ts';
import { isMissing } from '../../../link/errors.ts';
import CALL_CLIENT from '../../../link/scripts/call-client.sh';
import type { Machine } from '../../machine.ts';
import START_LASTING from './start-lasting.sh';

const MAX_OUTPUT_BYTES = 4e6;
const MAX_LINE = 1000;
/** For a call that Ctrl-C does not end. An engine may copy a whole image before it starts a container. */
const CALL_SECONDS = 600;
const NOT_FOUND_STATUS = 127;

/** Runs each call on a stream of its own, since a client that hangs must hold up nothing else. */
export function nearSide(machine: Machine, client: string, { signal, onProgress }: WaitOptions): Near {
  let said = '';
  return {
    progress(text) {
      if (text !== said) onProgress?.(plainLine(text));
      said = text;
    },
    async run(argv, options = {}) {
      signal?.throwIfAborted();
      const stop = options.interruptible ? signal : AbortSignal.timeout(CALL_SECONDS * 1000);
      const answer = await call(machine, client, argv, { ...options, stop }).catch((error: unknown) => {
        if (options.interruptible || !stop?.aborted) throw error;
        const cause = `${client} did not answer within ${CALL_SECONDS} s`;
        throw new EngineError('timed-out', { cause, advice: `Try ${client} by hand.` });
      });
      if (answer.status !== NOT_FOUND_STATUS || !isMissing(client, answer.stderr)) return answer;
      throw new EngineError('missing-program', {
        cause: `\`${client}\` is not installed there`,
        advice: 'Install it, or put it on PATH.',
      });
    },
  };
}

async function call(
  machine: Machine,
  client: string,
  argv: readonly string[],
  { input = '', onLine, lasting, stop }: CallOptions & { readonly stop: AbortSignal | undefined },
): Promise<Answer> {
  const toFind = machine.target.hops.at(-1)?.entersAccount ? client : '';
  const args = [toFind, ...argv];
  const child = await (lasting ? startLasting(machine, args) : machine.spawn({ script: CALL_CLIENT, args }));
  const end = () => child.kill('SIGTERM').catch(dropError("ending an engine's client")).finally(child.destroy);
  if (stop?.aborted) void end();
  stop?.addEventListener('abort', end);
  try {
    child.stdin.end(input);
    const [stdout, stderr, status] = await Promise.all([
      readAll(withLines(child.stdout.rest(), onLine), client),
      tailOf(withLines(child.stderr, onLine)),
      child.status,
    ]);
    return { status, stdout, stderr };
  } finally {
    stop?.removeEventListener('abort', end);
    child.destroy();
    stop?.throwIfAborted();
  }
}

/** Where a hop ends what its client started, a client of its own has to stay on the side before it. */
async function startLasting(machine: Machine, clientArgs: readonly string[]) {
  const argv = scriptArgv(CALL_CLIENT, ...clientArgs);
  const outside = machine.target.hops.at(-1)?.endsJobs && machine.parent;
  if (!outside) return machine.spawn({ script: START_LASTING, args: argv });
  return outside.spawn({ script: START_LASTING, args: await machine.argvFromParent(argv) });
}

async function* withLines(chunks: AsyncIterable<Buffer>, onLine: CallOptions['onLine']): AsyncGenerator<Buffer> {
  let partial = '';
  for await (const chunk of chunks) {
    const lines = onLine ? `${partial}${chunk}`.split(/[\r\n]/) : [];
    partial = lines.pop()?.slice(0, MAX_LINE) ?? '';
    for (const line of lines) onLine?.(line);
    yield chunk;
  }
}

async function readAll(chunks: AsyncIterable<Buffer>, client: string): Promise<string> {
  const all: Buffer[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    size += chunk.length;
    if (size > MAX_OUTPUT_BYTES) throw new EnvhopError('bad-reply', `${client} printed far more than an answer.`);
    all.push(chunk);
  }
  return Buffer.concat(all).toString();
}
