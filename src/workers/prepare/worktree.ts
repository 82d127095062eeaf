import { EnvhopError } from '../../base/error.ts';
import { plainLine } from '../../base/text.ts';
import { Clone } from '../../machine/clones.ts';
import type { Machine } from '../../machine/machine.ts';
import { readWorkersTable } from '../formats/settings.ts';
import type { Project } from '../project.ts';
import { copyHere, copyThere, findFiles } from './copy.ts';
import { runHere, runThere, type ScriptOptions, stoppingAtFailure } from './script.ts';

export interface Preparation extends ScriptOptions {
  readonly machine: Machine;
  /** For a worktree in a target. Ignored files often hold secrets, so `sendsCopy` is the user's own choice. */
  readonly remote?: { readonly sendsCopy: boolean } | undefined;
  tell(note: string): void;
}

/** Applies `copy` and then `setup` of the user's `envhop.toml`. It is safe to repeat, and throws if either fails. */
export async function prepareWorktree(project: Project, preparation: Preparation): Promise<void> {
  const { folder, machine, remote, tell } = preparation;
  const { copy, setup } = readWorkersTable(project.root);
  if (!remote || remote.sendsCopy) await copyFiles(project, copy, preparation);
  else if (copy.length > 0)
    tell(`${plainLine(copy.join(', '))} stays here. To send it to ${machine.target.id}, add --copy.`);
  if (setup === undefined) return;
  tell(`Running setup: ${plainLine(setup)}`);
  const script = stoppingAtFailure(setup);
  const failure = await (remote ? runThere(machine, script, preparation) : runHere(script, preparation));
  if (!failure) return;
  const where = remote ? `${machine.target.id}:${folder}` : folder;
  throw new EnvhopError('failed', `envhop.toml's setup ended with ${failure.ending} in ${where}. Its output is above.`);
}

async function copyFiles({ git }: Project, entries: readonly string[], { folder, machine, remote, tell }: Preparation) {
  const paths = await findFiles(git, entries, tell);
  if (paths.length === 0) return;
  await (remote ? copyThere(git, paths, machine, folder) : copyHere(git, paths, folder));
  // The rule that ignores them here may be in the user's own settings, or not pushed.
  await new Clone(machine, folder).ignore(paths);
}
