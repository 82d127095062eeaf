// `envhop run` in one target.
import { EnvhopError, hasCode, messageOf } from '../../base/error.ts';
import { exitCodeFor } from '../../base/exit-code.ts';
import type { Target } from '../../hops/target.ts';
import { LINK_FAILED } from '../linking.ts';
import type { Outcome, RunContext } from './context.ts';
import { areOutputsJoined, hasInput, plainSink } from './output.ts';
import { type RunRequest, startRun } from './start.ts';
import { conclude } from './take-up.ts';

export type CommonRequest = Omit<RunRequest, 'streams'>;

const NOT_FOUND = 127;

export async function runOnOne(context: RunContext, target: Target, request: CommonRequest): Promise<number> {
  const streams = { keepsStderrApart: !areOutputsJoined(), takesInput: hasInput() };
  const run = await startRun(context, target, { ...request, streams }).catch(notStarted(context));
  if ('status' in run) return run.status;
  const [stdout, stderr] = [plainSink(process.stdout), plainSink(process.stderr)];
  await run.follow({ stdout, stderr, ...(streams.takesInput && { stdin: process.stdin }) });
  const { status, exit } = await conclude(context, run);
  if (exit === NOT_FOUND && request.argv.length === 1 && /\s/.test(request.argv[0] ?? ''))
    context.say("Each argument arrives as one word. For a line of shell text, write: -- sh -c 'TEXT'");
  return status;
}

export async function detachOnOne(context: RunContext, target: Target, request: CommonRequest): Promise<number> {
  const started = await startDetached(context, target, request);
  if ('status' in started) return started.status;
  console.log(started.id);
  context.say(`It runs in ${started.target}. For its output and its results: envhop run --attach ${started.id}`);
  return 0;
}

export async function startDetached(context: RunContext, target: Target, request: CommonRequest) {
  try {
    const run = await startRun(context, target, { ...request, streams: undefined });
    await run.leave();
    return run.record;
  } catch (error) {
    return notStarted(context)(error);
  }
}

/** Says why, and returns the outcome. A conflict exits with 1, as it does for `push`. */
export const notStarted =
  ({ interrupts: { starting }, say }: RunContext) =>
  (error: unknown): Outcome => {
    if (starting.aborted) return { status: exitCodeFor(starting.reason), problem: 'not run' };
    if (!(error instanceof EnvhopError) || error.code === 'usage') throw error;
    say(messageOf(error));
    return { status: hasCode(error, 'conflict') ? 1 : LINK_FAILED, problem: 'not run' };
  };
