// `envhop worker run`, `new` and `rm`.
import { Option } from 'commander';
import { plainLine } from '../../base/text.ts';
import { resolveTarget } from '../../hops/names.ts';
import { matches } from '../../hops/pattern.ts';
import { parseTarget } from '../../hops/target.ts';
import { readGrants } from '../../policy/grants.ts';
import { assign } from '../../workers/assign.ts';
import type { Coordinator } from '../../workers/coordinator.ts';
import { EPIC_ID } from '../../workers/formats/names.ts';
import { isBranchName } from '../../workers/formats/rules.ts';
import { readWorkersTable } from '../../workers/formats/settings.ts';
import { briefMessage } from '../../workers/messages.ts';
import { nextEpic, scopeOf, slugOf } from '../../workers/new-epic.ts';
import { removeWorker } from '../../workers/retire.ts';
import { setUpWorktree } from '../../workers/set-up.ts';
import { exclusively } from '../../workers/state/exclusive.ts';
import { RUNNERS } from '../../workers/state/record.ts';
import { findWorker } from '../../workers/state/roster.ts';
import type { Worker } from '../../workers/state/worker.ts';
import { isIsolated } from '../../workers/worktrees/lease.ts';
import type { Command } from '../command.ts';
import { addLeaseFlags, type LeaseFlags, leaseRequestOf } from '../lease-flags.ts';
import { refuseUnquotedTarget } from '../redirect.ts';
import { untilSignal } from '../signals.ts';
import { asUsage, UsageError } from '../usage.ts';
import { type ChoiceFlags, choicesOf, declareEpicChoices } from './choices.ts';
import { asCoordinator, withBase, withWorker } from './coordinator.ts';
import { placeOf } from './reports.ts';
import { asTurn, sendOrder, type TurnFlags, typedText } from './turns.ts';

interface PlaceFlags extends ChoiceFlags, LeaseFlags {
  readonly runner?: (typeof RUNNERS)[number];
  readonly target?: string;
  readonly targetCwd?: string;
  readonly env?: string;
}

export function declarePlaceFlags(command: Command): Command {
  declareEpicChoices(command)
    .addOption(new Option('--runner <name>', 'The agent; default claude, or what CR_AGENT names').choices(RUNNERS))
    .option('--target <target>', 'Keep the worktree, and run its commands, in this target; or create its lease there')
    .option('--target-cwd <dir>', "The worktree's folder there; default ~/<repo>-workers/PROFILE")
    .option('--env <id>', 'The environment of a codex-cloud worker');
  return addLeaseFlags(command.optionsGroup('A lease of its own (remembered):'));
}

export function run(
  profile: string,
  typed: string,
  flags: PlaceFlags & TurnFlags & { scope: string[]; epic?: string },
) {
  const [place, task] = [readPlace(flags), typedText(typed)];
  if (flags.epic !== undefined) checkEpic(flags.epic);
  return asTurn((stop) =>
    forProfile(profile, place, stop, async (coordinator) => {
      const { project, rules, tell } = coordinator;
      const scope = scopeOf(flags.scope, project.root, process.cwd());
      const epic = flags.epic ?? (await nextEpic(coordinator, profile));
      const branch = `${rules.branchPrefix}${epic}-${slugOf(task)}`;
      const worker = await assign(coordinator, { ...place, profile, epic, branch, continues: false });
      tell(`${profile} has ${epic} on ${branch}, in ${placeOf(worker)}`);
      if (!worker.isStarted) placeNotes(worker).forEach(tell);
      const text = briefMessage(
        { epic, branch, base: rules.integrationBranch, scope, task },
        readWorkersTable(project.root),
      );
      return sendOrder(coordinator, worker, { verb: 'run', text }, flags, stop);
    }),
  );
}

export function create(profile: string, epic: string, slug: string, flags: PlaceFlags & { continue?: true }) {
  const place = readPlace(flags);
  checkEpic(epic);
  return untilSignal((stop) =>
    forProfile(profile, place, stop, async (coordinator) => {
      const { rules, tell } = coordinator;
      const branch = `${rules.branchPrefix}${epic}-${slug}`;
      if (!slug || !isBranchName(branch))
        throw new UsageError(`"${plainLine(branch, 200)}" is not a branch name. Use a slug such as login.`);
      const worker = await assign(coordinator, { ...place, profile, epic, branch, continues: flags.continue ?? false });
      console.log(`${profile} has ${epic} on ${branch}, in ${placeOf(worker)}`);
      await exclusively(worker, tell, () => setUpWorktree(coordinator, worker, { stop }));
      const needsStart = !worker.isStarted && !worker.record.cloud;
      if (needsStart) placeNotes(worker).forEach(tell);
      tell(`Next: envhop worker ${needsStart ? `start ${profile}` : `brief ${profile} FILE`}`);
      return 0;
    }),
  );
}

function checkEpic(epic: string): void {
  if (!EPIC_ID.test(epic)) throw new UsageError(`"${plainLine(epic, 80)}" is not an epic's id, such as app-12.`);
}

function readPlace(flags: PlaceFlags) {
  refuseUnquotedTarget();
  const { env: environment, targetCwd: targetFolder, target: typed } = flags;
  const runner = flags.runner ?? (environment === undefined ? undefined : 'codex-cloud');
  const target = typed === undefined ? undefined : asUsage(() => resolveTarget(typed).id);
  const lease = leaseRequestOf(flags);
  if (targetFolder !== undefined && (target ?? 'local') === 'local' && !lease)
    throw new UsageError('--target-cwd needs --target.');
  if (runner === 'codex-cloud' && (target || lease)) throw new UsageError('A cloud worker has no target.');
  if (environment !== undefined && runner !== 'codex-cloud') throw new UsageError('--env is for --runner codex-cloud.');
  if (environment !== undefined && !/^[^\s\p{C}-]\P{C}*$/u.test(environment))
    throw new UsageError("--env takes a cloud environment's id.");
  return { runner, target, targetFolder, environment, lease, choices: choicesOf(flags) };
}

/** `work` gets the rules with the base that the next epic has. */
function forProfile(
  profile: string,
  { runner, environment, choices }: ReturnType<typeof readPlace>,
  stop: AbortSignal,
  work: (coordinator: Coordinator) => Promise<number>,
): Promise<number> {
  return asCoordinator((coordinator) => {
    const known = findWorker(coordinator.project, profile);
    if (runner === 'codex-cloud' && !environment && !known)
      throw new UsageError('--runner codex-cloud needs --env ID.');
    if (choices.model && (runner ?? known?.record.runner) === 'codex-cloud')
      throw new UsageError("A cloud worker's model cannot be chosen from here.");
    return work(withBase(coordinator, choices.base ?? known?.record.base));
  }, stop);
}

function placeNotes(worker: Worker): string[] {
  const { remote, runner } = worker.record;
  return [
    remote?.carried && 'The target cannot push to origin, so envhop will carry the branch there after each turn.',
    remote && runner === 'codex' && !isIsolated(worker) && unconfinedNote(remote.target),
  ].flatMap((note) => note || []);
}

function unconfinedNote(id: string): string | undefined {
  const isAccepted = readGrants().some(({ effect, pattern }) => effect === 'unconfined' && matches(pattern, id));
  if (isAccepted || parseTarget(id).hops.at(-1)?.entersAccount) return undefined;
  return `Codex's sandbox cannot run in most containers. To accept that: envhop allow --unconfined '${id}'`;
}

export function remove(profile: string, { force = false }: { force?: boolean }): Promise<number> {
  return withWorker(profile, async (coordinator, worker) => {
    await removeWorker(coordinator, worker, force);
    console.log(`Removed ${profile}. No branch ${worker.isLocal ? '' : 'at origin '}was deleted.`);
    return 0;
  });
}
