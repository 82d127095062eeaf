import { type CopyPlace, chooseCopy } from '../../actions/copies.ts';
import { hasCode } from '../../base/error.ts';
import { splitLocation } from '../../hops/location.ts';
import { resolveTarget } from '../../hops/names.ts';
import { readLeases } from '../../leases/records.ts';
import type { Project } from '../../workspace/project.ts';

/** Reads `TARGET[:PATH]`. */
export function parsePlace(text: string): CopyPlace {
  const { target, path } = (isLeaseId(text) ? undefined : locationIn(text)) ?? {};
  return target && path
    ? { target, folder: text.endsWith(':') ? '' : path }
    : { target: resolveTarget(text), folder: '' };
}

export const findCopy = (project: Project, text: string | undefined): CopyPlace =>
  chooseCopy(project, text === undefined ? undefined : parsePlace(text));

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
