import { plainLine } from '../config/text.ts';
import { HOP_KINDS } from '../target/kinds.ts';
import { parseHop, type Target, targetOf } from '../target/target.ts';
import { explainFailure } from './errors.ts';
import type { Link } from './link.ts';

export interface Candidates {
  readonly kind: string;
  readonly found: readonly { readonly target: Target; readonly note: string }[];
  /** Why there is no list. */
  readonly problem?: string;
}

/** Lists what each kind of hop could enter from a target, such as its running containers. */
export function listCandidates(link: Link): Promise<Candidates[]> {
  const listable = HOP_KINDS.flatMap((kind) => (kind.listArgv ? [{ kind, argv: kind.listArgv }] : []));
  return Promise.all(
    listable.map(async ({ kind, argv }) => {
      const { status, stdout, stderr } = await link.run('"$@"', argv);
      if (status !== 0) return { kind: kind.kind, found: [], problem: explainFailure(kind.parse('any'), stderr).cause };
      const found = stdout
        .toString()
        .split('\n')
        .flatMap((line) => {
          const [name = '', note = ''] = line.split('\t');
          const target = childOf(link.target, `${kind.kind}:${name}`);
          return target ? [{ target, note: plainLine(note, 80) }] : [];
        });
      return { kind: kind.kind, found };
    }),
  );
}

/** A target may print anything, and only a valid name is offered. */
export function childOf(parent: Target, hop: string): Target | undefined {
  try {
    return targetOf([...parent.hops, parseHop(hop)]);
  } catch {
    return undefined;
  }
}
