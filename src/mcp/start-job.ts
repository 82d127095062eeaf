// What `env_jobs` and `env_exec` share: a permitted start in the thread's environment, and a bounded wait.
import { hasCode } from '../base/error.ts';
import { isLocal } from '../hops/target.ts';
import type { Machine } from '../machine/machine.ts';
import { withoutFileContents } from '../policy/redact.ts';
import type { Agent } from '../threads/agent.ts';
import type { Environments } from '../threads/commands/environments.ts';
import type { ConversationJobs } from '../threads/jobs/conversation-jobs.ts';
import type { KnownJob } from '../threads/jobs/known-job.ts';
import type { Thread } from '../threads/thread.ts';
import { refuseLongCommand, UNATTENDED } from '../tools/exec/sessions.ts';
import { type Conditions, waitFor } from '../tools/exec/wait-for.ts';
import { type Context, pathIn } from '../tools/tool.ts';
import { allowedWait } from './patience.ts';
import type { Parts, Visit } from './target-tool.ts';

export interface JobParts<T extends Thread> extends Parts<T> {
  readonly agent: Agent<T>;
  readonly environments: Environments<T>;
  readonly jobs: ConversationJobs<T>;
  /** The agent confines its commands, so the model may ask to leave that sandbox. */
  readonly hasSandbox?: boolean;
}

interface Start {
  readonly cmd: string;
  readonly workdir?: string;
  readonly justification?: string;
  readonly isDetached: boolean;
}

interface Started {
  readonly known: KnownJob;
  readonly isSandboxed?: boolean;
}

interface Wait extends Conditions {
  readonly machine: Machine;
  readonly ms: number;
}

const LONGEST_PATIENT_MS = 3_600_000;
const SANDBOX_HINT =
  '[It ran in the sandbox, which may forbid the network and writes outside the folder. ' +
  'If that is why it failed, repeat it in env_exec or env_jobs with a justification.]';

export async function startFor<T extends Thread>(
  visit: Visit<T>,
  context: Context,
  { cmd, workdir, justification, isDetached }: Start,
  { agent, environments, jobs, workspaces }: JobParts<T>,
): Promise<Started> {
  const { thread, ask, signal } = visit;
  const { machine } = context;
  refuseLongCommand(cmd);
  jobs.makeRoom(thread);
  const place = await environments.placeOf(thread, machine);
  const cwd = workdir ? pathIn({ ...context, cwd: place.cwd }, workdir) : place.cwd;
  // The project here is to have what the thread has done in its copy.
  if (isLocal(machine.target)) await workspaces.beforeLeaving(thread);
  const environment = await environments.of(thread, machine, visit);
  const purpose = isDetached ? 'job' : 'command';
  const request = { place, machine, line: cmd, cwd, purpose, escalation: justification, ask } as const;
  const { decision, ...permitted } = (await agent.permitCommand?.(thread, request)) ?? {};
  visit.logDecision(decision);
  const label = withoutFileContents(cmd);
  const env = { ...UNATTENDED, ...permitted.env, ...environment.env };
  const spec = { ...permitted, ...environment, env, shellCommand: cmd, cwd, label, detached: isDetached };
  const job = await machine.startJob(spec, signal);
  return { known: await jobs.add(thread, job, label, isDetached), isSandboxed: permitted.sandboxer !== undefined };
}

/** An interruption ends only the wait. */
export async function reportOn<T extends Thread>(
  { known, isSandboxed }: Started,
  wait: Wait,
  visit: Visit<T>,
  { jobs, isPatient }: JobParts<T>,
): Promise<string> {
  const { thread, target } = visit;
  const { text, exit, cut } = await waitFor(known, {
    ...wait,
    maxText: visit.maxText,
    ms: isPatient ? Math.min(wait.ms, LONGEST_PATIENT_MS) : allowedWait(wait.ms, visit),
    signal: AbortSignal.any([visit.signal, ...(thread.turn ? [thread.turn.ended.signal] : [])]),
    note: (message) => visit.note(`[${target.id}] ${message}`),
  }).catch(async (error: unknown) => {
    if (hasCode(error, 'job-lost')) await jobs.forget(thread, known.job);
    throw error;
  });
  if (exit === undefined) return text;
  if (known.isDetached) await jobs.noteReported(thread, known);
  else {
    await jobs.forget(thread, known.job);
    if (!cut) known.job.release();
  }
  return isSandboxed && exit !== 0 ? `${text.trimEnd()}\n${SANDBOX_HINT}` : text;
}
