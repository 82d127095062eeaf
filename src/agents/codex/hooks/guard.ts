import { EnvhopError } from '../../../base/error.ts';
import { isLocal } from '../../../hops/target.ts';
import type { Entry } from '../../../threads/entry.ts';
import type { Confinement } from '../approvals/confinement.ts';
import type { Remotes } from '../bridge/remotes.ts';
import type { Json } from '../protocol.ts';
import type { CodexThread } from '../threads/thread.ts';
import { addressing } from '../threads/whereabouts.ts';
import type { Marks } from './marks.ts';

export interface ToolUse {
  readonly tool: string;
  readonly input: Json;
  readonly call: string;
  readonly turn: string;
}

/** Lets a built-in call run in its thread's target, or not at all. */
export class Guard {
  constructor(
    private readonly entry: Entry<CodexThread>,
    private readonly marks: Marks,
    private readonly remotes: Remotes,
    private readonly confinement: Confinement,
  ) {}

  /** Throws to refuse the call. Returns new input if the call must be pinned to the target. */
  async judge(thread: CodexThread, { tool, input, call, turn }: ToolUse): Promise<Json | undefined> {
    if (tool === 'mcp__envhop__env_switch') {
      // Whether or not the switch succeeds, the calls beside it were meant for the new target.
      thread.staleStep = 'this call was in the same step as a switch. Send it again, if it is still right.';
      return undefined;
    }
    refuseIfStale(thread);
    if (tool.endsWith('spawn_agent') || tool.startsWith('mcp__envhop__')) return undefined;

    const { target } = thread.place;
    const [remote] = await Promise.all([
      tool === 'Bash' && !isLocal(target) && this.marks.isRemote(call),
      this.entry.check(thread),
    ]);
    if (tool === 'Bash' && !isLocal(target) && !remote) throw elsewhere(thread, 'local');
    const named = tool === 'apply_patch' ? patchEnvironment(String(input.command)) : input.environment_id;
    if (typeof named === 'string' && named !== target.id) throw elsewhere(thread, named);
    if (tool === 'apply_patch')
      this.confinement.refuseUnconfinedPatch(thread, this.remotes.find(target.id)?.connection?.sandboxProblem);
    thread.journal.noteCall(call, turn, target.id);
    thread.calls.set(call, { id: call, thread, target });

    // A code cell keeps the environment of the step that started it. Naming the target makes such a call fail.
    if (typeof named === 'string' || !thread.hasMoved) return undefined;
    if (tool === 'apply_patch') return { ...input, command: withEnvironment(String(input.command), target.id) };
    return tool === 'view_image' ? { ...input, environment_id: target.id } : undefined;
  }
}

export function refuseIfStale({ staleStep }: CodexThread): void {
  if (staleStep) throw new EnvhopError('refused', `Nothing ran: ${staleStep}`);
}

/** The guard marks the step of a switch before that call arrives. */
export function requireGuardedStep({ staleStep }: CodexThread): void {
  if (!staleStep)
    throw new EnvhopError('refused', "envhop's hooks are off in this thread, so it cannot switch safely.");
}

export function elsewhere(thread: CodexThread, bound: string): EnvhopError {
  const { id } = thread.place.target;
  const toStay = addressing(thread).join('\n') || `If it was meant for ${id}, repeat it in a new step.`;
  return new EnvhopError(
    'refused',
    `Nothing ran: this call was bound for ${bound}, and your target is ${id}. ` +
      `To work in ${bound}, call env_switch first, or env_exec for one command. ${toStay}`,
  );
}

const BEGIN = /^\s*\*\*\* Begin Patch[^\S\n]*\n/m;

export function patchEnvironment(patch: string): string | undefined {
  const begin = BEGIN.exec(patch);
  const second = begin ? patch.slice(begin.index + begin[0].length) : '';
  return /^[^\S\n]*\*\*\* Environment ID:(.*)/.exec(second)?.[1]?.trim();
}

export const withEnvironment = (patch: string, id: string): string =>
  patch.replace(BEGIN, (begin) => `${begin}*** Environment ID: ${id}\n`);
