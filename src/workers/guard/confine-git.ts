// Keeps a worker's git out of other checkouts, and away from what all checkouts share.
import type { Command } from '../../policy/shell/events.ts';
import { judgeBranches } from './branch-moves.ts';
import { Denial } from './denial.ts';
import { CAN_LOSE_WORK, onlyReads, readConfigOptions } from './git-effects.ts';
import type { Invocation } from './git-invocation.ts';
import type { Context } from './repository.ts';
import { judgeSharedState } from './shared-state.ts';
import { outsideWorktree, placeOf, placeOfFolder } from './territory.ts';

export async function confineGit(command: Command, invocation: Invocation, context: Context): Promise<void> {
  const { words, repository, otherFolders } = invocation;
  const [verb = '', ...args] = words;
  if (verb === 'init' || verb === 'clone' || (verb === 'submodule' && args.includes('foreach'))) {
    context.usesOtherRepositories = true;
  }
  if (onlyReads(verb, args)) return;
  const territory = await context.territory();
  if (!territory) return;
  const how = `\`git ${verb}\``;
  if (verb === 'config') refuseUsersSettings(args, command, context);

  const place = await placeOf(repository, territory, context);
  const others = await Promise.all(otherFolders.map((folder) => placeOfFolder(folder, territory, context)));
  const places = [place, ...others];
  // A plain fetch is the same in every checkout.
  if (places.includes('foreign') && verb !== 'fetch') throw outsideWorktree(how, territory);
  if (place === 'apart' || (place !== 'own' && place !== 'foreign' && context.usesOtherRepositories)) return;
  if (territory.isShared || place !== 'own') judgeSharedState(verb, args);
  if (places.includes('unknown') && CAN_LOSE_WORK.has(verb)) {
    throw new Denial(
      `the guard cannot tell which checkout ${how} would change`,
      `write its folder out, or run it as a command of its own in ${territory.worktree}`,
    );
  }
  await judgeBranches(verb, args, repository, territory);
}

function refuseUsersSettings(args: readonly string[], { environment }: Command, { view }: Context): void {
  const { has, key } = readConfigOptions(args);
  const isRedirected = environment.has('GIT_CONFIG_GLOBAL') || environment.get('HOME') !== view.home;
  // git reads safe.directory from nowhere else, and a container often needs it.
  if (!has('--global', '--system') || isRedirected || key === 'safe.directory') return;
  throw new Denial("this changes the user's own git settings", 'give the setting to one command: `git -c KEY=VALUE …`');
}
