import { tailOf } from '../base/reader.ts';
import type { Explanation, Hop, LookUp, Meaning } from '../hops/hop.ts';
import { explainFailure, HopError } from './errors.ts';
import type { Link } from './link.ts';
import { callingClient } from './profile.ts';

const MAX_ANSWER = 1 << 20;

/** Asks the side from which a link's last hop is taken what that hop's name means now. */
export async function lookUp({ target, hop, parent }: Link): Promise<Meaning | undefined> {
  if (!hop?.lookUp || !parent) return undefined;
  const answer = await (hop.sameMachine ? askEngine : askCluster)(parent, hop, hop.lookUp);
  if ('cause' in answer) throw new HopError(target, hop, answer);
  return answer;
}

async function askEngine(near: Link, hop: Hop, { argv, read }: LookUp): Promise<Meaning | Explanation> {
  const { status, stdout, stderr } = await near.run(callingClient(hop, near.hop), argv);
  return status === 0 ? read(stdout.toString()) : explainFailure(hop, stderr);
}

/** On a stream of its own, since a cluster that is down would hold up the near side's shell. */
async function askCluster(near: Link, hop: Hop, { argv, read }: LookUp): Promise<Meaning | Explanation> {
  // The near side's connection must outlast this stream.
  if (near.hop) await near.open();
  const stream = await near.stream(`(${callingClient(hop, near.hop)}) </dev/null && printf '\\000'`, argv);
  const { connectSeconds } = near.options;
  let late = false;
  const timer = setTimeout(() => {
    late = true;
    stream.destroy();
  }, connectSeconds * 1000);
  const words = tailOf(stream.stderr).catch(() => '');
  try {
    const answer = await stream.stdout.until('\0', MAX_ANSWER).catch(() => stream.destroy());
    if (answer) return read(answer.toString());
    const said = await words;
    if (!late) return explainFailure(hop, said);
    const advice = `Try ${hop.client} by hand; it may be waiting for a login.`;
    return hop.explain(said) ?? { cause: `the cluster did not answer within ${connectSeconds} s`, advice };
  } finally {
    clearTimeout(timer);
    stream.destroy();
  }
}
