// One epic's landing, with what follows from its verdict.
import { type Brief, parseBrief } from '../../workers/formats/brief.ts';
import { parseReadyLine } from '../../workers/formats/ready-line.ts';
import { deleteBranch } from '../../workers/landing/delete-branch.ts';
import { land } from '../../workers/landing/land.ts';
import { reason, refused, type Verdict } from '../../workers/landing/verdict.ts';
import type { Project } from '../../workers/project.ts';
import { noteLanding, readProgress } from '../../workers/state/progress.ts';
import { cloudWorkerOf } from '../../workers/state/roster.ts';
import type { Worker } from '../../workers/state/worker.ts';
import { warn } from '../print.ts';
import type { Options } from './options.ts';
import type { Outcome } from './report.ts';

export interface Epic {
  readonly brief: Brief;
  readonly line: string;
  /** The worker who has it, if envhop knows one. */
  readonly worker: Worker | undefined;
}

/** Returns the epic that envhop has seen this worker finish, or why there is none. */
export function epicOf(worker: Worker, givenLine: string | undefined): Epic | { problem: string } {
  const { profile, epic, record } = worker;
  const progress = readProgress(worker);
  if (!progress) return { problem: `envhop has sent ${profile} no brief for ${epic}. Use --brief and --ready.` };
  const line = givenLine ?? progress.line;
  if (line !== undefined) return { brief: parseBrief(progress.brief), line, worker };
  if (worker.lock.holder()?.isAlive) return { problem: `${profile} is still working. See \`envhop worker wait\`.` };
  if (record.cloud) return { problem: `envhop cannot see a cloud worker's answer. Give its line with --ready.` };
  return { problem: `${profile} has not ended with a READY line. See \`envhop worker log ${profile}\`.` };
}

export async function landEpic(project: Project, epic: Epic, options: Options, stop: AbortSignal): Promise<Outcome> {
  const { brief, line, worker } = epic;
  const names = { epic: brief.epic, profile: worker?.profile ?? null };
  const ready = parseReadyLine(line, brief.epic);
  if ('problem' in ready) return { ...refused([reason('ready-line', ready.problem)]), ...names };

  const cloud = cloudWorkerOf(project, brief.epic);
  const isByProfile = options.brief === undefined;
  let { branch } = brief;
  const verdict = await land(project, {
    ...options,
    brief,
    ready: { ...ready, pullRequest: options.pr ?? ready.pullRequest ?? (cloud && 'auto') },
    base: worker && (readProgress(worker) ?? worker.record).base,
    isByProfile,
    refusesQuestions: isByProfile && !options.ignoreQuestions,
    stop,
    tell: warn,
    async onPullRequest({ url, headRefName, isCrossRepository }) {
      if (!isCrossRepository) branch = headRefName;
      await cloud?.noteTask(brief.epic, { branch: headRefName, pullRequest: url });
    },
  });
  if (options.checkOnly) return { ...verdict, ...names };
  if (worker) await note(worker, brief.epic, ready.sha, verdict);
  if (!options.deleteBranch || verdict.status === 'refused' || branch === verdict.into?.branch) {
    return { ...verdict, ...names };
  }
  const from = await deleteBranch(project, { branch, sha: options.rewritten ?? ready.sha, worker, tell: warn });
  return { ...verdict, ...names, deleted: { branch, from } };
}

async function note(worker: Worker, epic: string, sha: string, { status, reasons, merge }: Verdict): Promise<void> {
  if (readProgress(worker)?.landing?.status === 'landed') return;
  await noteLanding(worker, {
    epic,
    sha,
    status: status === 'refused' ? 'refused' : 'landed',
    reasons: reasons.map(({ code, message }) => ({ code, message })),
    merge,
  });
}
