import { EnvhopError } from '../base/error.ts';
import { plainLine } from '../base/text.ts';
import type { Created, Creator, Wanted } from '../hops/creation.ts';
import { HOP_KINDS } from '../hops/kinds.ts';
import { parseHop, parseTarget, targetOf } from '../hops/target.ts';
import { Engine } from '../machine/creation.ts';
import type { Machines } from '../machine/machines.ts';
import type { Lease } from './records.ts';

const creators = (): Creator[] => HOP_KINDS.flatMap(({ creator }) => creator ?? []);

export const engineNames = (): string[] => creators().map(({ kind }) => kind);

export const defaultCreators = (): Creator[] => creators().filter(({ isDefault }) => isDefault);

export function creatorOf(engine: string): Creator {
  const creator = creators().find(({ kind }) => kind === engine);
  if (creator) return creator;
  const known = engineNames().join(', ');
  throw new EnvhopError('invalid-input', `"${plainLine(engine, 80)}" is no engine. There are ${known}.`);
}

export const engineOf = (machines: Machines, lease: Lease): Engine =>
  new Engine(machines, parseTarget(lease.host), creatorOf(lease.engine));

export const idOf = ({ host, engine }: Lease, { hopName }: Created): string =>
  targetOf([...parseTarget(host).hops, parseHop(`${engine}:${hopName}`)]).id;

/** How its engine knows it. */
export const wantedOf = ({ name, label, spec, engineId, scope }: Lease): Wanted => ({
  name,
  label,
  spec,
  id: engineId,
  scope,
});
