// What every tool that acts in a target has around it: its target, the grant, the label and the audit log.
import * as z from 'zod';
import { EnvhopError, messageOf } from '../base/error.ts';
import { resolveTarget } from '../hops/names.ts';
import type { Target } from '../hops/target.ts';
import { type AuditEvent, record } from '../policy/audit.ts';
import type { Context, Picture } from '../tools/tool.ts';
import type { Access } from './access.ts';
import type { Switcher } from './switcher.ts';
import type { Thread } from './thread.ts';
import { parseInput, type Tool, type ToolCall, withoutNulls } from './tool.ts';

export interface Parts {
  readonly access: Access;
  readonly switcher: Switcher;
  identify(call: ToolCall): Promise<Thread>;
}

/** One call, once it is known where it runs. */
export interface Visit extends ToolCall {
  readonly thread: Thread;
  readonly target: Target;
  /** Checks the grant and opens the link. */
  enter(): Promise<Context>;
}

export interface TargetTool<Input> extends Required<Pick<Tool, 'name' | 'description' | 'effect'>> {
  readonly input: z.ZodObject & z.ZodType<Input>;
  /** The target that the input itself names. */
  where?(input: Input): Target | undefined;
  /** Its entry in the audit log, if it has one. */
  logged(input: Input): Pick<AuditEvent, 'action' | 'detail'> | undefined;
  run(input: Input, visit: Visit): Promise<string | Picture>;
}

const environmentSchema = z.object({ environment_id: z.string().optional() });

export function inTarget<Input>(tool: TargetTool<Input>, parts: Parts): Tool {
  // Strict, because a misspelt `environment_id` would otherwise run the call somewhere else.
  const schema = tool.input.extend(environmentSchema.shape).strict();
  async function run(raw: unknown, call: ToolCall): Promise<string | Picture> {
    const thread = await parts.identify(call);
    let target = thread.place.target;
    let event: Omit<AuditEvent, 'target'> | undefined;
    thread.calls++;
    try {
      const given = withoutNulls(raw);
      const { environment_id: id } = parseInput(environmentSchema, given);
      const named = id ? resolveTarget(id) : undefined;
      target = named ?? target;
      const input = parseInput(schema as z.ZodType<Input>, given);
      target = agreed(named, tool.where?.(input)) ?? (await currentTarget(thread, parts));
      const logged = tool.logged(input);
      event = logged && { thread: thread.id, ...logged };
      call.note(`[${target.id}] ${tool.name}`);
      const result = await tool.run(input, visitOf(thread, target, call, parts));
      const text = typeof result === 'string' ? result : result.text;
      const outcome = tool.effect === 'command' ? text.split('\n', 1)[0] : 'done';
      // The reply does not wait for the disk.
      if (event) setImmediate(record, { ...event, target: target.id, result: outcome });
      const labelled = `[${target.id}] ${text}`;
      return typeof result === 'string' ? labelled : { ...result, text: labelled };
    } catch (error) {
      // Only the first line: a failed patch goes on to quote its lines.
      const result = call.signal.aborted
        ? 'cancelled'
        : error instanceof EnvhopError && error.message.split('\n', 1)[0];
      if (event && result) record({ ...event, target: target.id, result });
      throw new Error(`[${target.id}] ${messageOf(error)}`, { cause: error });
    } finally {
      thread.calls--;
    }
  }
  return { name: tool.name, description: tool.description, effect: tool.effect, input: schema, run };
}

function agreed(named: Target | undefined, implied: Target | undefined): Target | undefined {
  if (!named || !implied || named.id === implied.id) return named ?? implied;
  throw new EnvhopError(`Nothing ran: the call also names ${implied.id}. Name one target.`);
}

/** A call that was written for one target never runs in another. */
async function currentTarget(thread: Thread, { switcher }: Parts): Promise<Target> {
  await switcher.pending(thread)?.catch(() => {
    throw new EnvhopError('Nothing ran: the env_switch that was sent before this call did not take effect.');
  });
  if (!thread.movedUnawares) return thread.place.target;
  thread.movedUnawares = false;
  throw new EnvhopError(
    `Nothing ran: the person has moved you here, to the folder ${thread.place.cwd}. Send it again, if it is still right.`,
  );
}

function visitOf(thread: Thread, target: Target, call: ToolCall, { access }: Parts): Visit {
  const enter = async () => {
    const spot = await access.reach(thread, target, () => access.permit(thread, [target], call));
    call.signal.throwIfAborted();
    return { ...spot, signal: call.signal };
  };
  return { ...call, thread, target, enter };
}
