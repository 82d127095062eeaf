import { EnvhopError, messageOf, reworded } from '../base/error.ts';
import { type Copied, type CopyOptions, copy, type Location, nameInFolder, shownLocation } from '../machine/copy.ts';

export interface CopyAllOptions extends CopyOptions {
  readonly onCopied?: (copied: Copied) => void;
}

/** Copies each source in turn, and stops at the first that fails. Each is whole or absent. */
export async function copyAll(sources: readonly Location[], to: Location, options: CopyAllOptions): Promise<Copied[]> {
  for (const location of [...sources, to]) refuseAlteredName(location);
  refuseSameNames(sources);
  // Several sources can only go into a folder.
  const destination = sources.length > 1 ? { ...to, path: `${to.path.replace(/\/$/, '')}/.` } : to;
  const copies: Copied[] = [];
  for (const source of sources) {
    const copied = await copy(source, destination, options).catch((error: unknown) => {
      if (copies.length === 0) throw error;
      const done = copies.length === 1 ? 'The source before it was' : `The ${copies.length} sources before it were`;
      throw reworded(error, `${messageOf(error).replace(/ Nothing was changed\.$/, '')} ${done} copied.`);
    });
    options.onCopied?.(copied);
    copies.push(copied);
  }
  return copies;
}

/** Node puts U+FFFD in place of an argument's bytes that are not UTF-8, which would name another file. */
function refuseAlteredName(location: Location): void {
  if (!/[\ufffd\p{Cs}]/u.test(location.path)) return;
  const advice = 'Rename it, or copy the folder that holds it.';
  throw new EnvhopError(
    'invalid-input',
    `${shownLocation(location)} is not a UTF-8 name. ${advice} Nothing was changed.`,
  );
}

function refuseSameNames(sources: readonly Location[]): void {
  const taken = new Map<string, Location>();
  for (const source of sources) {
    const name = nameInFolder(source.path);
    const other = taken.get(name);
    if (other && name !== '.' && shownLocation(other) !== shownLocation(source)) {
      const both = `${shownLocation(other)} and ${shownLocation(source)}`;
      throw new EnvhopError('conflict', `${both} would get the same name. Copy them one by one. Nothing was changed.`);
    }
    taken.set(name, source);
  }
}
