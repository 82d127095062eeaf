// What every tool that acts in a target has around it: its target, the grant, the label and the audit log.
import * as z from 'zod';
import { EnvhopError, messageOf, reworded } from '../base/error.ts';
import { resolveTarget } from '../hops/names.ts';
import { isLocal, type Target } from '../hops/target.ts';
import type { Machine } from '../machine/machine.ts';
import { type AuditEvent, record, recordStart } from '../policy/audit.ts';
import { AnswersPending } from '../threads/agent.ts';
import type { Workspaces } from '../threads/bring/workspaces.ts';
import type { Entry } from '../threads/entry.ts';
import type { ConversationJobs } from '../threads/jobs/conversation-jobs.ts';
import { recoveryNotes } from '../threads/notes.ts';
import type { NewPorts } from '../threads/ports/new-ports.ts';
import type { Switcher } from '../threads/switcher.ts';
import type { Thread } from '../threads/thread.ts';
import type { Context, Picture } from '../tools/tool.ts';
import { parseInput, type Tool, type ToolCall, textOf, withoutNulls } from './tool.ts';

export interface Parts<T extends Thread = Thread> {
  readonly access: Entry<T>;
  readonly switcher: Switcher<T>;
  readonly workspaces: Workspaces<T>;
  readonly newPorts: NewPorts<T>;
  /** With it, the first result after a resume says what became of the conversation's jobs. */
  readonly jobs?: ConversationJobs<T>;
  /** The tool is under the same rules as the agent's own shell, and so needs no grant for `local`. */
  readonly isLocalFree?: boolean;
  /** Its client is set to wait for as long as a call takes. */
  readonly isPatient?: boolean;
  identify(call: ToolCall): Promise<T>;
}

/** One call, once it is known where it runs. */
export interface Visit<T extends Thread = Thread> extends ToolCall {
  readonly thread: T;
  readonly target: Target;
  /** When the call came, by `performance.now`. */
  readonly since: number;
  /** Checks the grant, opens the link and logs the start. */
  enter(): Promise<Context>;
  /** The same for a call that spans targets. The person is asked about all at once. Returns the way to each. */
  enterEach(targets: readonly Target[]): Promise<(target: Target) => Context>;
  /** For a call that acts without entering. */
  logStart(): void;
  /** Adds to its entry in the audit log how it came to be allowed. */
  logDecision(decision: string | undefined): void;
}

export interface TargetTool<Input, T extends Thread = Thread> extends Pick<Tool, 'name' | 'effect'> {
  readonly description: string;
  readonly input: z.ZodObject & z.ZodType<Input>;
  /** It stands in for a tool of the agent's own, and so ignores unknown arguments. */
  readonly isBuiltIn?: boolean;
  /** The target that the input itself names. */
  where?(input: Input, thread: T): Target | undefined;
  /** Its entry in the audit log, if it has one. */
  logged(input: Input): Pick<AuditEvent, 'action' | 'detail'> | undefined;
  run(input: Input, visit: Visit<T>): Promise<string | Picture>;
}

const environmentSchema = z.object({ environment_id: z.string().optional() });

export function inTarget<Input, T extends Thread>(tool: TargetTool<Input, T>, parts: Parts<T>): Tool {
  const extended = tool.input.extend('environment_id' in tool.input.shape ? {} : environmentSchema.shape);
  // Strict, because a misspelt `environment_id` would otherwise run the call somewhere else.
  const schema = tool.isBuiltIn ? extended : extended.strict();
  async function run(raw: unknown, call: ToolCall): Promise<string | Picture> {
    const { since = performance.now() } = call;
    const thread = await parts.identify(call);
    let target = thread.place.target;
    let event: Omit<AuditEvent, 'target'> | undefined;
    const entered = new Set<Machine>();
    thread.toolsRunning++;
    try {
      const given = withoutNulls(raw);
      const { environment_id: id } = parseInput(environmentSchema, given);
      const named = id ? resolveTarget(id) : undefined;
      target = named ?? target;
      const input = parseInput(schema as z.ZodType<Input>, given);
      target = agreed(named, tool.where?.(input, thread)) ?? (await currentTarget(thread, parts));
      const logged = tool.logged(input);
      event = logged && { thread: thread.id, ...logged };
      call.note(`[${target.id}] ${tool.name}`);
      const logStart = () => {
        if (!event || event.call || tool.effect === 'read') return;
        event = { ...event, call: recordStart({ ...event, target: target.id }) };
      };
      const logDecision = (decision: string | undefined) => {
        event &&= { ...event, decision };
      };
      if (tool.effect === 'command')
        parts.newPorts.watch(thread, target, logged?.action === 'command' ? logged.detail : '');
      const visit = visitOf({ ...call, thread, target, since, logStart, logDecision }, parts, entered);
      const result = await tool.run(input, visit);
      const text = textOf(result);
      const outcome = tool.effect === 'command' ? text.split('\n', 1)[0] : 'done';
      // The reply does not wait for the disk.
      if (event) setImmediate(record, { ...event, target: target.id, result: outcome });
      const ports = tool.effect === 'command' ? await parts.newPorts.take(thread) : [];
      const labelled = await withNotes(`[${target.id}] ${text}`, entered, [
        ...parts.workspaces.takeNews(thread),
        ...ports,
        ...((await parts.jobs?.firstRecap(thread)) ?? []),
      ]);
      return typeof result === 'string' ? labelled : { ...result, text: labelled };
    } catch (error) {
      if (error instanceof AnswersPending) throw error;
      // Only the first line: a failed patch goes on to quote its lines.
      const reason = error instanceof EnvhopError ? error.message.split('\n', 1)[0] : 'failed';
      const result = call.signal.aborted ? 'cancelled' : reason;
      if (event) record({ ...event, target: target.id, result });
      throw reworded(
        error,
        await withNotes(`[${target.id}] ${messageOf(error)}`, entered, parts.workspaces.takeNews(thread)),
      );
    } finally {
      thread.toolsRunning--;
      // A call that follows a command enters nothing, and the command may have written since the last one.
      const reached = [...entered]
        .map((machine) => machine.target)
        .concat(tool.where && tool.effect === 'command' ? target : []);
      if (tool.effect !== 'read') for (const one of reached) parts.workspaces.noteChange(thread, one);
    }
  }
  return { name: tool.name, description: tool.description, effect: tool.effect, input: schema, run };
}

function agreed(named: Target | undefined, implied: Target | undefined): Target | undefined {
  if (!named || !implied || named.id === implied.id) return named ?? implied;
  throw new EnvhopError('invalid-input', `Nothing ran: the call also names ${implied.id}. Name one target.`);
}

/** A call that was written for one target never runs in another. */
async function currentTarget<T extends Thread>(thread: T, { switcher }: Parts<T>): Promise<Target> {
  await switcher.pending(thread)?.catch(() => {
    throw new EnvhopError('refused', 'Nothing ran: the env_switch that was sent before this call did not take effect.');
  });
  const { notice } = thread;
  if (!notice) return thread.place.target;
  thread.notice = undefined;
  throw new EnvhopError('refused', `Nothing ran: ${notice} Send it again, if it is still right.`);
}

/** After a restart there, the next visit to a target is a call like any other. */
async function withNotes(text: string, machines: ReadonlySet<Machine>, news: readonly string[]): Promise<string> {
  const notes = [...(await Promise.all([...machines].map(recoveryNotes))).flat(), ...news];
  return notes.length === 0 ? text : [text.replace(/\n$/, ''), ...notes].join('\n');
}

function visitOf<T extends Thread>(
  call: Omit<Visit<T>, 'enter' | 'enterEach'>,
  { access, workspaces, isLocalFree }: Parts<T>,
  entered: Set<Machine>,
): Visit<T> {
  const { thread, signal } = call;
  async function enterEach(targets: readonly Target[]) {
    // Nothing connects until all are allowed. The call keeps its answers, so nobody is asked twice.
    if (targets.some(({ id }) => id !== targets[0]?.id)) await access.permit(thread, targets, call);
    const contexts = new Map<string, Context>();
    for (const target of targets) {
      if (contexts.has(target.id)) continue;
      const isFree = isLocalFree && isLocal(target);
      const permit = async () => !isFree && access.permit(thread, [target], call);
      const workplace = await access.reach(thread, target, permit);
      await workspaces.beforeCall(thread, target);
      entered.add(workplace.machine);
      contexts.set(target.id, { ...workplace, signal });
    }
    signal.throwIfAborted();
    call.logStart();
    return ({ id }: Target) => contexts.get(id) as Context;
  }
  return { ...call, enterEach, enter: async () => (await enterEach([call.target]))(call.target) };
}
