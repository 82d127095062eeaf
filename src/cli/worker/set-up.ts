import { plainLine } from '../../base/text.ts';
import { resolveTarget } from '../../hops/names.ts';
import { matches } from '../../hops/pattern.ts';
import { parseTarget } from '../../hops/target.ts';
import { readGrants } from '../../policy/grants.ts';
import { assign } from '../../workers/assign.ts';
import { EPIC_ID } from '../../workers/formats/names.ts';
import { isBranchName } from '../../workers/formats/rules.ts';
import { initProject } from '../../workers/init.ts';
import { removeWorker } from '../../workers/retire.ts';
import type { RUNNERS } from '../../workers/state/record.ts';
import { findWorker } from '../../workers/state/roster.ts';
import type { Worker } from '../../workers/state/worker.ts';
import { refuseUnquotedTarget } from '../redirect.ts';
import { asUsage, UsageError } from '../usage.ts';
import { asCoordinator, withWorker } from './coordinator.ts';
import { placeOf } from './reports.ts';

const TRUST = `Commit these files. An agent that you start by hand runs the guard only once you trust it:
  Codex         skips an untrusted hook without a word. Start it in this folder, and trust the hook under /hooks.
  Claude Code   asks whether you trust the folder.
Workers that \`envhop worker\` runs are guarded without that.`;

export function init({ workersOnly = false }: { workersOnly?: boolean }): Promise<number> {
  return asCoordinator(async ({ project, rules }) => {
    for (const [name, changed] of initProject(project.root, rules, workersOnly)) {
      console.log(`${changed ? 'Wrote' : 'Kept '} ${name}`);
    }
    console.log(`\n${TRUST}`);
    const everyone = `The hook judges every agent here. With --workers-only it spares those without ${rules.profileVariable}.`;
    if (!workersOnly) console.log(everyone);
    return 0;
  });
}

interface NewOptions {
  readonly runner?: (typeof RUNNERS)[number];
  readonly target?: string;
  readonly targetCwd?: string;
  readonly env?: string;
  readonly continue?: true;
}

export function create(profile: string, epic: string, slug: string, options: NewOptions): Promise<number> {
  refuseUnquotedTarget();
  const { env: environment, targetCwd: targetFolder, continue: continues = false, target: typed } = options;
  if (!EPIC_ID.test(epic)) throw new UsageError(`"${plainLine(epic, 80)}" is not an epic's id, such as app-12.`);
  const runner = options.runner ?? (environment === undefined ? undefined : 'codex-cloud');
  const target = typed === undefined ? undefined : asUsage(() => resolveTarget(typed).id);
  if (targetFolder !== undefined && (target ?? 'local') === 'local')
    throw new UsageError('--target-cwd needs --target.');
  if (runner === 'codex-cloud' && target) throw new UsageError('A cloud worker has no target.');
  if (environment !== undefined && runner !== 'codex-cloud') throw new UsageError('--env is for --runner codex-cloud.');
  if (environment !== undefined && !/^[^\s\p{C}-]\P{C}*$/u.test(environment))
    throw new UsageError("--env takes a cloud environment's id.");

  return asCoordinator(async (coordinator) => {
    const branch = `${coordinator.rules.branchPrefix}${epic}-${slug}`;
    if (!slug || !isBranchName(branch))
      throw new UsageError(`"${plainLine(branch, 200)}" is not a branch name. Use a slug such as login.`);
    if (runner === 'codex-cloud' && !environment && !findWorker(coordinator.project, profile)) {
      throw new UsageError('--runner codex-cloud needs --env ID.');
    }
    const worker = await assign(coordinator, {
      profile,
      epic,
      branch,
      continues,
      runner,
      target,
      targetFolder,
      environment,
    });
    console.log(`${profile} has ${epic} on ${branch}, in ${placeOf(worker)}`);
    for (const note of adviceFor(worker)) coordinator.tell(note);
    return 0;
  });
}

function adviceFor({ profile, record, isStarted }: Worker): string[] {
  const { remote, runner, cloud } = record;
  if (isStarted || cloud) return [`Next: envhop worker brief ${profile} FILE`];
  const notes = [
    remote?.carried && 'The target cannot push to origin, so envhop will carry the branch there after each turn.',
    remote && runner === 'codex' && unconfinedNote(remote.target),
    `Next: envhop worker start ${profile}`,
  ];
  return notes.flatMap((note) => note || []);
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
