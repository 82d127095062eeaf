// Which targets hold a spool, so that `envhop jobs` knows where to look after an envhop was killed.
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join, posix } from 'node:path';
import * as z from 'zod';
import { EnvhopError } from '../base/error.ts';
import { stateFolder } from '../base/folders.ts';
import { StateFile } from '../config/state-file.ts';
import type { Target } from '../hops/target.ts';

const folder = (): string => join(stateFolder(), 'spools');

const fileOf = (spool: string) =>
  new StateFile(join(folder(), `${posix.basename(spool)}.json`), 1, z.object({ target: z.string() }));

export const registerSpool = (spool: string, { id }: Target): Promise<void> => fileOf(spool).write({ target: id });

export const forgetSpool = (spool: string): void => rmSync(fileOf(spool).path, { force: true });

/** The names of the spools in each target, and what is wrong with each entry that cannot be read. */
export function registeredSpools(): { spools: Map<string, string[]>; problems: string[] } {
  const spools = new Map<string, string[]>();
  const problems: string[] = [];
  for (const file of existsSync(folder()) ? readdirSync(folder()) : []) {
    const name = /^(.+)\.json$/.exec(file)?.[1];
    try {
      const target = name && fileOf(name).read()?.target;
      if (name && target) spools.set(target, [...(spools.get(target) ?? []), name]);
    } catch (error) {
      if (!(error instanceof EnvhopError)) throw error;
      problems.push(error.message);
    }
  }
  return { spools, problems };
}
