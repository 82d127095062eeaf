// Where a terminal is made. `script` makes one; where the target has none, that happens further out.
import { EnvhopError } from '../../../base/error.ts';
import { quote } from '../../../base/quote.ts';
import { scriptArgv } from '../../../base/script.ts';
import type { Link } from '../../../link/link.ts';
import type { TerminalSize } from '../../programs.ts';
import SCRIPT_FLAVOUR from './script-flavour.sh';
import UNDER_SCRIPT from './under-script.sh';

/** BusyBox's `script` loses the exit code, so it does not count. */
const FLAVOURS = ['util-linux', 'bsd'] as const;

type Flavour = (typeof FLAVOURS)[number];

export interface Carrier {
  readonly link: Link;
  /** Absent where a hop's client makes the terminal. */
  readonly flavour?: Flavour;
}

/** With `avoidOwn`, the target's own `script` is taken only if there is no other way. */
export async function findCarrier(link: Link, avoidOwn?: Promise<boolean>): Promise<Carrier> {
  const [own, isAvoided] = await Promise.all([flavourIn(link), avoidOwn]);
  if (own && !isAvoided) return { link, flavour: own };
  for (let inner = link; inner.parent; inner = inner.parent) {
    if (inner.hop?.makesTerminal) return { link: inner.parent };
    const flavour = await flavourIn(inner.parent);
    if (flavour) return { link: inner.parent, flavour };
  }
  if (own) return { link, flavour: own };
  throw new EnvhopError(
    'missing-program',
    `Nothing ran: a terminal in ${link.target.id} needs \`script\` there or on the way. Run it without one.`,
  );
}

/** Returns what to run in the carrier, given the argv that leads from there to the target. */
export const carrierArgv = ({ flavour }: Carrier, argv: readonly string[], { rows, columns }: TerminalSize) =>
  flavour ? scriptArgv(UNDER_SCRIPT, flavour, `${rows}`, `${columns}`, quote(...argv)) : argv;

async function flavourIn(link: Link): Promise<Flavour | undefined> {
  const { stdout } = await link.run(SCRIPT_FLAVOUR);
  return FLAVOURS.find((name) => stdout.includes(name));
}
