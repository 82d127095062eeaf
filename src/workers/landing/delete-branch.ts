import { EnvhopError } from '../../base/error.ts';
import { gitFailed } from '../git.ts';
import { Origin } from '../origin.ts';
import { checkoutOf, type Project } from '../project.ts';
import { exclusively } from '../state/exclusive.ts';
import type { Worker } from '../state/worker.ts';

export interface Landed {
  readonly branch: string;
  readonly sha: string;
  readonly worker: Worker | undefined;
  tell(note: string): void;
}

/** Deletes the branch at origin and here, wherever it holds nothing but what has landed. Returns those places. */
export async function deleteBranch(project: Project, landed: Landed): Promise<string[]> {
  const { branch, worker, tell } = landed;
  const places: string[] = [];
  // The epic has landed all the same, so no failure here changes the verdict.
  const report = (error: unknown) => {
    if (!(error instanceof EnvhopError)) throw error;
    tell(`Warning: ${branch} is not deleted. ${error.message}`);
  };
  const work = async () => {
    if (await deleteAtOrigin(project, landed).catch(report)) places.push('origin');
    if (await deleteHere(project, landed).catch(report)) places.push('local');
  };
  await (worker ? exclusively(worker, tell, work) : work()).catch(report);
  return places;
}

async function deleteAtOrigin({ git }: Project, { branch, sha }: Landed): Promise<boolean> {
  const origin = new Origin(git);
  const head = (await origin.url()) && (await origin.head(`refs/heads/${branch}`));
  if (!head) return false;
  if (head !== sha) throw new EnvhopError('conflict', 'At origin it has moved since the READY line.');
  await origin.delete(branch, sha);
  return true;
}

async function deleteHere({ git }: Project, { branch, sha, worker }: Landed): Promise<boolean> {
  const head = await git.commit(`refs/heads/${branch}`);
  if (!head) return false;
  if (!(await git.isAncestor(head, sha))) throw new EnvhopError('conflict', 'Here it has commits that did not land.');
  const folder = await checkoutOf(git, branch);
  if (folder && (!worker?.isLocal || folder !== worker.localFolder)) {
    throw new EnvhopError('conflict', `It is checked out in ${folder}.`);
  }
  // The worker's files stay as they are.
  if (folder) await git.at(folder).must('switch', '--quiet', '--detach');
  const reply = await git.run(['branch', '--quiet', '-D', branch]);
  if (reply.status !== 0) throw gitFailed('git branch', reply);
  return true;
}
