import { EnvhopError, hasCode } from '../../base/error.ts';
import { splitLocation } from '../../hops/location.ts';
import { resolveTarget } from '../../hops/names.ts';
import { parseTarget, type Target } from '../../hops/target.ts';
import { readLeases } from '../../leases/records.ts';
import { readCopies } from '../../workspace/copies.ts';
import type { Project } from '../../workspace/project.ts';
import { UsageError } from '../usage.ts';

export interface CopyPlace {
  readonly target: Target;
  /** Empty for the usual place. */
  readonly folder: string;
}

/** Reads `TARGET[:PATH]`. */
export function parsePlace(text: string): CopyPlace {
  const { target, path } = (isLeaseId(text) ? undefined : locationIn(text)) ?? {};
  return target && path
    ? { target, folder: text.endsWith(':') ? '' : path }
    : { target: resolveTarget(text), folder: '' };
}

/** The copy that is meant, where only one can be. */
export function findCopy(project: Project, text: string | undefined): CopyPlace {
  const given = text === undefined ? undefined : parsePlace(text);
  if (given?.folder) return given;
  const copies = readCopies(project).copies.filter(({ target }) => !given || target === given.target.id);
  const distinct = copies.filter(({ id }, index) => copies.findIndex((other) => other.id === id) === index);
  const copy = distinct.length === 1 ? distinct[0] : given && distinct.find(({ asked }) => asked === '');
  if (copy) return { target: parseTarget(copy.target), folder: copy.asked && copy.folder };
  if (copies.length > 0) {
    const names = distinct.map(({ target, folder }) => `\n  ${target.replaceAll('>', '+')}:${folder}`);
    throw new UsageError(`The project has several copies. Name one:${names.join('')}`);
  }
  if (given) return given;
  throw new EnvhopError('not-found', `${project.root} has no copy yet. Make one with: envhop push TARGET`);
}

/** A pod's id ends in its context, where a colon would look like the start of a path. */
const isLeaseId = (text: string): boolean =>
  text.includes('@') && readLeases().some(({ id }) => id === text.replaceAll('+', '>'));

function locationIn(text: string) {
  try {
    return splitLocation(text);
  } catch (error) {
    // It is a target alone, or else `resolveTarget` says what is wrong.
    if (hasCode(error, 'invalid-input')) return undefined;
    throw error;
  }
}
