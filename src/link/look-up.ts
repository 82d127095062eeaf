import { tailOf } from '../base/reader.ts';
import { dropError, traceDropped } from '../base/trace.ts';
import type { Explanation, Hop, LookUp, Meaning } from '../hops/hop.ts';
import { explainFailure } from './errors.ts';
import { clientArguments, type NearSide, type StreamOptions } from './near-side.ts';
import LOOK_UP from './scripts/look-up.sh';
import { endStream } from './stream.ts';

const MAX_ANSWER = 1 << 20;

interface LookUpOptions extends StreamOptions {
  readonly seconds: number;
}

/** Asks what a hop's name means now. That runs on a stream of its own, since a client that hangs must hold up nothing else. */
export async function lookUp(
  near: NearSide,
  hop: Hop,
  { argv, read }: LookUp,
  options: LookUpOptions,
): Promise<Meaning | Explanation> {
  const stream = await near.stream(LOOK_UP, clientArguments(hop, near.hop, argv), options);
  let late = false;
  const timer = setTimeout(() => {
    late = true;
    endStream(stream);
  }, options.seconds * 1000);
  const words = tailOf(stream.stderr).catch(dropError('reading what a look-up said'));
  try {
    const answer = await stream.stdout.until('\0', MAX_ANSWER).catch((error) => {
      traceDropped("reading a look-up's answer", error);
      endStream(stream);
    });
    if (answer) return read(answer.toString());
    const said = (await words) ?? '';
    if (late) return hop.explain(said) ?? silent(hop, options.seconds);
    // It rejects if the near side's link was lost, which says nothing about this hop.
    await stream.status;
    return explainFailure(hop, said);
  } finally {
    clearTimeout(timer);
    stream.destroy();
  }
}

const silent = ({ client, sameMachine }: Hop, seconds: number): Explanation => ({
  cause: `${sameMachine ? client : 'the cluster'} did not answer within ${seconds} s`,
  advice: `Try ${client} by hand; it may be waiting for a login.`,
  mayPass: true,
});
