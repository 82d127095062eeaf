import { quote } from '../../../base/quote.ts';
import { plainLine } from '../../../base/text.ts';
import { dropError } from '../../../base/trace.ts';
import type { HopKind } from '../../../hops/hop.ts';
import { HOP_KINDS } from '../../../hops/kinds.ts';
import { childOf, type Target } from '../../../hops/target.ts';
import { explainFailure } from '../../../link/errors.ts';
import type { Link } from '../../../link/link.ts';
import type { Candidates } from '../../programs.ts';
import LIST_CANDIDATES from './list-candidates.sh';

const LIST_SECONDS = 8;
const MAX_LINE = 8192;
const MAX_LINES = 20_000;

/** Lists what could be entered from a target, such as its running containers. Kinds with nothing to say are left out. */
export async function listCandidates(link: Link, kinds = HOP_KINDS, seconds = LIST_SECONDS): Promise<Candidates[]> {
  const listable = kinds.filter((kind) => kind.listing);
  const answers = await runListings(link, listable, seconds);
  const all = listable.map((kind): Candidates => {
    const { lines = [], status } = answers.get(kind.kind) ?? {};
    if (status === 0) return { kind: kind.kind, found: foundIn(link.target, kind, lines) };
    const failure = () => explainFailure(kind.parse(kind.example), lines.join('\n')).cause;
    return { kind: kind.kind, found: [], problem: status === undefined ? `no answer within ${seconds} s` : failure() };
  });
  // Several kinds ask Docker, and one report of its trouble is enough.
  const isNew = (problem: string, index: number) => all.findIndex((other) => other.problem === problem) === index;
  return all.filter(({ found, problem }, index) => found.length > 0 || (problem && isNew(problem, index)));
}

/** On a stream of its own, since a cluster that is down would hold up the link's shell. */
async function runListings(link: Link, kinds: readonly HopKind[], seconds: number) {
  const listings = kinds.flatMap(({ kind, listing }) => (listing ? [kind, listing.needs, quote(...listing.argv)] : []));
  const stream = await link.stream(LIST_CANDIDATES, [link.hop?.entersAccount ? 'profile' : '', ...listings]);
  stream.stderr.resume();
  const timer = setTimeout(stream.destroy, seconds * 1000);
  const answers = new Map(kinds.map(({ kind }) => [kind, { lines: [] } as { lines: string[]; status?: number }]));
  for (let count = 0; count < MAX_LINES; count++) {
    const line = await stream.stdout.until('\n', MAX_LINE).catch(dropError('reading a listing'));
    if (!line) break;
    const [, kind = '', mark, text = ''] = /^(\w+)([:=])(.*)$/s.exec(line.toString()) ?? [];
    const answer = answers.get(kind);
    if (answer && mark === '=') answer.status = Number(text);
    else answer?.lines.push(text);
  }
  clearTimeout(timer);
  stream.destroy();
  return answers;
}

function foundIn(parent: Target, { kind, listing }: HopKind, lines: readonly string[]): Candidates['found'] {
  const rows = lines.filter((line) => line.includes('|')).map((line) => line.split('|'));
  const found = (listing?.read?.(rows) ?? rows).flatMap(([name, ...notes]) => {
    const target = childOf(parent, `${kind}:${name}`);
    return target ? [{ target, note: plainLine(notes.join(' '), 80) }] : [];
  });
  return [...new Map(found.map((candidate) => [candidate.target.id, candidate])).values()];
}
