// Finds and removes what envhop has left in a target.
import { EnvhopError } from '../base/error.ts';
import { lastLine } from '../base/text.ts';
import type { Machine } from './machine.ts';
import CLEAN from './sh/clean/clean.sh';

const STATES = ['unused', 'removed', 'failed', 'in-use', 'shared'] as const;

export interface CleanedPath {
  readonly path: string;
  readonly bytes: number;
  /** `shared` lies on a disk that other machines may be using, and is kept. */
  readonly state: (typeof STATES)[number];
}

export interface CleanOptions {
  /** Without it, nothing changes. */
  readonly remove: boolean;
  /** One more folder of runtimes, and those in it that must stay. */
  readonly downloads?: { readonly folder: string; readonly inUse: readonly string[] };
}

export async function clean(machine: Machine, { remove, downloads }: CleanOptions): Promise<CleanedPath[]> {
  const changes = await machine.findInterruptedChanges({ recover: remove });
  const args = [remove ? 'remove' : 'list', downloads?.folder ?? '', ...(downloads?.inUse ?? [])];
  const { status, stdout, stderr } = await machine.runLong({ script: CLEAN, args });
  if (status !== 0) throw new EnvhopError('failed', `Cannot clean ${machine.target.id}: ${lastLine(stderr)}.`);
  // Two of the places that are searched may be one folder, such as TMPDIR and /tmp.
  const byPath = new Map(
    `${stdout}`
      .split('\0')
      .flatMap(parseRecord)
      .map((found) => [found.path, found]),
  );
  return [...byPath.values(), ...changes];
}

function parseRecord(record: string): CleanedPath[] {
  const [, word, kilobytes, path] = /^(\S+) (\d{1,15}) (\/.*)$/s.exec(record) ?? [];
  const state = STATES.find((known) => known === word);
  return state && path ? [{ path, bytes: Number(kilobytes) * 1024, state }] : [];
}
