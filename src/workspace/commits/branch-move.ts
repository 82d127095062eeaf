// What a pull did to the local branches, and taking it back.
import * as z from 'zod';
import { EnvhopError } from '../../base/error.ts';
import { visibleLine } from '../../base/visible.ts';
import type { Project } from '../project.ts';
import { moveIndexAndBranch, planIndexMove } from './index-move.ts';
import { branchName, LocalRepository } from './local-repository.ts';
import { commitSchema, isSameHead, markSeen, stateFile } from './state.ts';
import { changesBetween } from './tree-changes.ts';

const entrySchema = z
  .string()
  .regex(/^\d{6} [0-9a-f]+$/)
  .nullable();

const refMoveSchema = z.object({
  ref: z.string().regex(/^(HEAD$|refs\/heads\/)/),
  from: commitSchema.nullable(),
  to: commitSchema,
  /** The ref in the copy that the commits came from. */
  source: z.string(),
  /** Only for the branch that HEAD was on: index entries that were staged, and what took their place. */
  staged: z.array(z.object({ path: z.string(), before: entrySchema, after: entrySchema })).optional(),
});

export const branchMoveSchema = z.object({ refs: z.array(refMoveSchema) });

export type RefMove = z.infer<typeof refMoveSchema>;
export type BranchMove = z.infer<typeof branchMoveSchema>;

/** Keeps commits that were taken back, since the copy may be gone by the time they are missed. */
export const undoneRef = (commit: string): string => `refs/envhop/undone/${commit}`;

/** Returns why not, if a branch has moved since. Nothing has changed then. It is safe to repeat. */
export async function undoBranchMove(project: Project, stateFolder: string, move: BranchMove) {
  const local = new LocalRepository(project.root);
  try {
    const steps = [];
    const expected = new Map<string, string | null>();
    for (const one of move.refs.toReversed()) {
      const current = expected.has(one.ref) ? expected.get(one.ref) : await local.commitOf(one.ref);
      // The person may have deleted a branch under envhop/.
      const isDone = current === one.from || (current === null && !one.staged);
      if (!isDone && current !== one.to) return `${nameOf(one)} has moved since that pull.`;
      if (!isDone) steps.push(await prepare(local, one));
      expected.set(one.ref, one.from);
    }
    for (const step of steps) await step();
  } catch (error) {
    if (error instanceof EnvhopError) return error.message;
    throw error;
  }
  await forget(stateFolder, move);
  return undefined;
}

async function prepare(local: LocalRepository, move: RefMove): Promise<() => Promise<void>> {
  const { ref, from, to, staged } = move;
  const moveBack = async () => {
    await local.run(['update-ref', undoneRef(to), to]);
    await local.moveRef(ref, to, from, 'envhop undo');
  };
  const refusal = (problem: string) => new EnvhopError('conflict', `${nameOf(move)} cannot go back, since ${problem}.`);
  if (!staged) {
    if ((await local.checkedOut()).has(ref)) throw refusal('it is checked out');
    return moveBack;
  }
  if ((await local.head()).ref !== ref) throw refusal('you are no longer on it');
  const operation = await local.operation();
  if (operation) throw refusal(`a ${operation} is in progress`);
  const index = await planIndexMove(local, await changesBetween(local, to, from), staged);
  if (!index || index.overruled.length > 0) throw refusal('changes to the same files have been staged since');
  return () => moveIndexAndBranch(local, index, moveBack);
}

/** The copy keeps its commits, and the next pull finds them new. */
async function forget(stateFolder: string, { refs }: BranchMove): Promise<void> {
  const file = stateFile(stateFolder);
  const state = file.read();
  if (!state) return;
  for (const { ref, from, to, source } of refs) {
    markSeen(state, source, null);
    state.shared = state.shared.filter((commit) => commit !== to);
    if (isSameHead(state.here, { ref, commit: to })) state.here = { ref, commit: from };
  }
  await file.write(state);
}

const nameOf = ({ ref }: RefMove): string => (ref === 'HEAD' ? ref : `The branch ${visibleLine(branchName(ref))}`);
