// A cloud worker's answer never reaches envhop. The task's state and the handoff in its diff stand in for it.
import { type CloudTask, findCloudTask } from '../../agents/codex/unattended/cloud-task.ts';
import { chosenProgram } from '../runners/variables.ts';
import { summarizeHandoff, workOf } from '../work.ts';
import type { Work } from './progress.ts';
import type { Worker } from './worker.ts';

export interface CloudState {
  /** The service's own word. */
  readonly task: string;
  readonly state: 'working' | 'ready' | 'blocked' | 'failed' | 'idle';
  readonly work?: Work;
}

export async function cloudTaskOf({ record, epic }: Worker): Promise<CloudTask | undefined> {
  const id = record.cloud?.tasks[epic]?.id;
  return id === undefined ? undefined : findCloudTask(chosenProgram('codex'), id);
}

export async function askCloud(worker: Worker): Promise<CloudState | undefined> {
  const cloud = await cloudTaskOf(worker);
  if (!cloud) return undefined;
  const task = await cloud.state();
  if (task === 'pending' || task === 'error') return { task, state: task === 'error' ? 'failed' : 'working' };
  const files = filesIn(await cloud.diff());
  const handoff = summarizeHandoff(files.get(`handoff/${worker.epic}.json`));
  const state = handoff?.status === 'ready' || handoff?.status === 'blocked' ? handoff.status : 'idle';
  return { task, state, work: workOf(worker.epic, [...files.keys()], handoff) };
}

/** The lines that a diff adds, by file. For a new file, that is all of it. */
function filesIn(diff: string): Map<string, string> {
  const entries = diff.split(/^(?=diff --git )/m).flatMap((part) => {
    const path = /^diff --git .* "?b\/(.*?)"?$/m.exec(part)?.[1];
    const added = part.replace(/^.*?\n@@/s, '').match(/(?<=^\+).*/gm) ?? [];
    return path ? [[path, added.join('\n')] as const] : [];
  });
  return new Map(entries);
}
