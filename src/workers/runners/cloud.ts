// Codex cloud: one chat per epic, which opens with the opening message and the brief together.

import type { AgentEvent } from '../../agents/agent-event.ts';
import { findCloudCodex, taskIn } from '../../agents/codex/unattended/cloud.ts';
import { readCodexEvent } from '../../agents/codex/unattended/events.ts';
import { EnvhopError } from '../../base/error.ts';
import { inertText } from '../../base/text.ts';
import type { Coordinator } from '../coordinator.ts';
import { looksLikeBrief } from '../formats/brief.ts';
import type { Task } from '../state/record.ts';
import type { Worker } from '../state/worker.ts';
import { type Limits, supervise } from './supervise.ts';
import { chosenFlags, chosenProgram } from './variables.ts';

/** The prompt is one argument, and Linux allows each 128 kB. */
const MAX_PROMPT_BYTES = 120_000;

export async function sendToCloud(
  coordinator: Coordinator,
  worker: Worker,
  opening: string,
  message: string,
  limits: Limits,
) {
  const { environment = '', tasks = {} } = worker.record.cloud ?? {};
  const { epic } = worker;
  const task = tasks[epic];
  const prompt = task ? message : `${opening}\n${message}`;
  if (!task && !looksLikeBrief(message))
    throw new EnvhopError('conflict', `${worker.profile} has no chat for ${epic} yet. Send the epic's brief first.`);
  if (Buffer.byteLength(prompt) > MAX_PROMPT_BYTES)
    throw new EnvhopError('over-limit', 'A message for the cloud must be under 120 kB.');

  const codex = await findCloudCodex(chosenProgram('codex'), chosenFlags());
  const argv = task
    ? task.id && codex.resume?.(task.id, prompt)
    : codex.open(environment, coordinator.rules.integrationBranch, prompt);
  if (!argv) return askToPaste(coordinator, task, message, 'This Codex cannot send a follow-up by script');

  let opened: Task | undefined;
  let saving: Promise<void> = Promise.resolve();
  const watch = ({ kind, text }: AgentEvent): string | undefined => {
    if (task) return kind === 'session' && text !== task.id ? `Codex opened ${text} in place of ${task.id}` : undefined;
    const facts = kind === 'session' ? { id: text } : taskIn(text);
    if (!facts || opened) return undefined;
    // At once: the chat goes on in the cloud, whatever becomes of this process.
    opened = facts;
    saving = worker.noteTask(epic, facts);
    return undefined;
  };
  const launch = { argv, flag: task ? 'resume --cloud' : 'cloud', read: readCodexEvent };
  const code = await supervise(worker, launch, { ...limits, cwd: coordinator.project.root, env: process.env, watch });
  await saving;
  if (task)
    return code === 0 || limits.stop.aborted
      ? code
      : askToPaste(coordinator, task, message, 'The follow-up failed, and may not have arrived');
  if (code !== 0 && !opened) return code;
  // Even without an id: a second brief must not open a second chat.
  await worker.noteTask(epic, {});
  worker.set('started', '');
  return code;
}

function askToPaste({ tell }: Coordinator, task: Task | undefined, message: string, cause: string): number {
  const chat = task?.url ?? task?.id;
  tell(`${cause}. Paste this into the epic's chat${chat ? `, ${chat}` : ''}:`);
  console.log(inertText(message).trimEnd());
  return 1;
}
