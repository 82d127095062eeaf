import { EnvhopError } from '../base/error.ts';
import { parseTarget, type Target } from '../hops/target.ts';
import { readCopies } from '../workspace/copies.ts';
import type { Project } from '../workspace/project.ts';

export interface CopyPlace {
  readonly target: Target;
  /** Empty for the usual place. */
  readonly folder: string;
}

/** The copy that is meant, where only one can be. */
export function chooseCopy(project: Project, given: CopyPlace | undefined): CopyPlace {
  if (given?.folder) return given;
  const copies = readCopies(project).copies.filter(({ target }) => !given || target === given.target.id);
  const distinct = copies.filter(({ id }, index) => copies.findIndex((other) => other.id === id) === index);
  const copy = distinct.length === 1 ? distinct[0] : given && distinct.find(({ asked }) => asked === '');
  if (copy) return { target: parseTarget(copy.target), folder: copy.asked && copy.folder };
  if (copies.length > 0) {
    const names = distinct.map(({ target, folder }) => `\n  ${target.replaceAll('>', '+')}:${folder}`);
    throw new EnvhopError('usage', `The project has several copies. Name one:${names.join('')}`);
  }
  if (given) return given;
  throw new EnvhopError('not-found', `${project.root} has no copy yet. Make one with: envhop push TARGET`);
}
