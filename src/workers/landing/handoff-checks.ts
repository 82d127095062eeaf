// The handoff and the run file, as they are in the commit to be landed.
import { checkHandoff, type Handoff } from '../formats/handoff.ts';
import { checkRunFile, type Run } from '../formats/run-file.ts';
import type { Git } from '../git.ts';
import { changedPaths } from './changes.ts';
import { listOf, type Reason, reason } from './verdict.ts';

export interface Claim {
  readonly epic: string;
  readonly sha: string;
  /** The brief's. */
  readonly branch: string;
  readonly branchPrefix: string;
  /** The pull request's branch. */
  readonly givenBranch?: string | undefined;
  /** The commit that the run names is gone, and the coordinator runs the check instead. */
  readonly isRewritten: boolean;
}

const HANDOFF_OR_RUN = /^(handoff|runs)\/[^/]+\.json$/;
const MAX_BYTES = 32 << 20;

export async function readHandoff(git: Git, claim: Claim): Promise<{ handoff?: Handoff; reasons: Reason[] }> {
  const fileName = `${claim.epic}.json`;
  const path = `handoff/${fileName}`;
  const text = await readAt(git, claim.sha, path);
  if (text === undefined) return { reasons: [reason('handoff', `${path} is missing at ${claim.sha}.`)] };
  const { value: handoff, problems } = checkHandoff(text, { ...claim, fileName });
  if (handoff && handoff.status !== 'ready') problems.push(`$.status: is ${handoff.status}, not ready`);
  if (handoff && ![claim.branch, claim.givenBranch].includes(handoff.branch)) {
    problems.push(`$.branch: is ${handoff.branch}, and the brief's is ${claim.branch}`);
  }
  return { handoff, reasons: problems.map((problem) => reason('handoff', `${path}: ${problem}`)) };
}

/** The run file is believed, not the handoff's copy of it. A handoff need not list its runs. */
export async function checkRun(git: Git, claim: Claim, handoff: Handoff | undefined, changed: readonly string[]) {
  const listed = handoff?.runs?.map((id) => `runs/${id}.json`) ?? [];
  const paths = listed.length > 0 ? listed : changed.filter((path) => /^runs\/run-[^/]+\.json$/.test(path));
  if (paths.length === 0) return [reason('run', `There is no run file for ${claim.epic} under runs/.`)];
  const files = [];
  for (const path of paths) {
    const text = await readAt(git, claim.sha, path);
    if (text === undefined) return [reason('run', `${path} is missing at ${claim.sha}.`)];
    files.push({ path, ...checkRunFile(text) });
  }
  // Earlier runs may have failed. The one that counts is the last at the commit that the handoff names.
  const named = files.filter(({ value }) => value?.gates.head === handoff?.lane?.head);
  const counted = (named.length > 0 ? named : files).slice(-1);
  const reasons: Reason[] = [];
  for (const { path, value, problems } of counted) {
    const faults = value ? await faultsOf(git, value, claim) : problems;
    reasons.push(...faults.map((fault) => reason('run', `${path}: ${fault}.`)));
  }
  return reasons;
}

async function faultsOf(git: Git, { epic, head, gates }: Run, claim: Claim): Promise<string[]> {
  const faults: string[] = [];
  const failed = gates.results.filter(({ outcome }) => outcome === 'failed').map(({ id }) => id);
  if (epic !== undefined && epic !== claim.epic) faults.push(`it is a run of ${epic}`);
  if (gates.status !== 'passed') faults.push(`its status is ${gates.status}, not passed`);
  else if (failed.length > 0) faults.push(`it says passed, yet ${listOf(failed)} failed`);
  if (head !== undefined && head !== gates.head) faults.push(`it names two commits, ${head} and ${gates.head}`);
  if (claim.isRewritten) return faults;
  if (!(await git.isAncestor(gates.head, claim.sha))) {
    return [...faults, `it ran at ${gates.head}, which is not in the history of ${claim.sha}`];
  }
  const later = (await changedPaths(git, gates.head, claim.sha)).filter((path) => !HANDOFF_OR_RUN.test(path));
  return later.length > 0 ? [...faults, `${listOf(later)} changed after it ran at ${gates.head}`] : faults;
}

export async function readAt(git: Git, sha: string, path: string): Promise<string | undefined> {
  const size = Number(await git.ask('cat-file', '-s', `${sha}:${path}`));
  return size <= MAX_BYTES ? git.ask('cat-file', 'blob', `${sha}:${path}`) : undefined;
}
