import { EnvhopError } from '../../base/error.ts';
import { plainLine } from '../../base/text.ts';
import type { Machine } from '../../machine/machine.ts';
import { readWorkersTable } from '../formats/settings.ts';
import type { Project } from '../project.ts';
import { copyHere, copyThere, findFiles } from './copy.ts';
import { runHere, runThere, type ScriptOptions } from './script.ts';

export interface Preparation extends ScriptOptions {
  /** For a worktree in a target. Ignored files often hold secrets, so `sendsCopy` is the user's own choice. */
  readonly remote?: { readonly machine: Machine; readonly sendsCopy: boolean } | undefined;
  tell(note: string): void;
}

/** Applies `copy` and then `setup` of the user's `envhop.toml`. It is safe to repeat, and throws if either fails. */
export async function prepareWorktree({ root, git }: Project, preparation: Preparation): Promise<void> {
  const { folder, remote, tell } = preparation;
  const { copy, setup } = readWorkersTable(root);
  if (!remote) await copyHere(git, await findFiles(git, copy, tell), folder);
  else if (remote.sendsCopy) await copyThere(git, await findFiles(git, copy, tell), remote.machine, folder);
  else if (copy.length > 0) {
    tell(`${plainLine(copy.join(', '))} stays here. To send it to ${remote.machine.target.id}, add --copy.`);
  }
  if (setup === undefined) return;
  tell(`Running setup: ${plainLine(setup)}`);
  const failure = await (remote ? runThere(remote.machine, setup, preparation) : runHere(setup, preparation));
  if (!failure) return;
  const where = remote ? `${remote.machine.target.id}:${folder}` : folder;
  throw new EnvhopError('failed', `envhop.toml's setup ended with ${failure.ending} in ${where}. Its output is above.`);
}
