// A pod's name, a job's number or "the current cluster" may stand for something else tomorrow. A grant must not follow.
import { plainLine } from '../base/text.ts';
import type { Meaning } from './hop.ts';
import type { Pattern } from './pattern.ts';
import { parentOf, type Target } from './target.ts';

/** What a name means now. */
export interface Pin {
  readonly name: string;
  readonly meaning: string;
  /** It binds only a pattern that spells out the hop at this index. Absent, it binds any. */
  readonly hop?: number | undefined;
}

export const hasPins = ({ hops }: Target): boolean => hops.some((hop) => hop.lookUp?.pins);

/** The pins of a target's last hop. */
export function pinsOf(target: Target, { pin, setting }: Partial<Meaning> = {}): Pin[] {
  const pins: Pin[] = [];
  if (setting) pins.push({ name: `${setting.name} on ${parentOf(target).id}`, meaning: plainLine(setting.pin, 500) });
  if (pin) pins.push({ name: target.id, meaning: plainLine(pin, 500), hop: target.hops.length - 1 });
  return pins;
}

export const binds = ({ hop }: Pin, pattern: Pattern): boolean =>
  hop === undefined || !pattern.split('>')[hop]?.includes('*');
