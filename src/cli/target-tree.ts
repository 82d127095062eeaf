import { visibleLine } from '../base/visible.ts';
import { isLocal, parentOf, type Target } from '../hops/target.ts';
import { colors } from './colors.ts';

interface Node {
  readonly target: Target;
  readonly names: string[];
  readonly problems: string[];
  readonly children: Node[];
  note: string;
}

/** Targets, each below the one from which its last hop is taken. */
export class TargetTree {
  readonly #nodes = new Map<string, Node>();
  readonly #root: Node;

  constructor(root: Target) {
    this.#root = this.#make(root);
  }

  add(target: Target): Node {
    const known = this.#nodes.get(target.id);
    if (known) return known;
    const node = this.#make(target);
    this.add(parentOf(target)).children.push(node);
    return node;
  }

  rows({ target, names, note, problems, children } = this.#root): object[] {
    const parent = isLocal(target) ? null : parentOf(target).id;
    return [{ id: target.id, parent, names, note, problems }, ...children.flatMap((child) => this.rows(child))];
  }

  draw(): string {
    const lines = branch(this.#root, '', '');
    const width = Math.max(...lines.map(({ left }) => left.length));
    return lines.map(({ left, right }) => (right ? `${left.padEnd(width)}  ${right}` : left)).join('\n');
  }

  #make(target: Target): Node {
    const node = { target, names: [], problems: [], children: [], note: '' };
    this.#nodes.set(target.id, node);
    return node;
  }
}

// Whole ids, so that any line can be copied into a command.
function branch(
  { target, names, note, problems, children }: Node,
  fork: string,
  rail: string,
): { left: string; right: string }[] {
  const remarks = [
    ...names.map((name) => colors.cyan(`(${name})`)),
    note && colors.dim(visibleLine(note)),
    ...problems.map((problem) => colors.yellow(visibleLine(problem))),
  ];
  const below = children.flatMap((child, index) =>
    index === children.length - 1
      ? branch(child, `${rail}└─ `, `${rail}   `)
      : branch(child, `${rail}├─ `, `${rail}│  `),
  );
  return [{ left: fork + visibleLine(target.id), right: remarks.filter(Boolean).join('  ') }, ...below];
}
