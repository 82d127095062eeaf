// One command in several targets at once. Each target gets a call of its own, with its own grant, approval and log line.
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { EnvhopError, messageOf } from '../base/error.ts';
import { resolveTarget } from '../hops/names.ts';
import { isLocal, type Target } from '../hops/target.ts';
import { AnswersPending } from '../threads/agent.ts';
import type { Thread } from '../threads/thread.ts';
import { MAX_TEXT } from '../tools/tool.ts';
import { timeLeftForReply } from './patience.ts';
import type { Parts } from './target-tool.ts';
import { parseInput, type Tool, type ToolCall, textOf, withoutNulls } from './tool.ts';

const MAX_TARGETS = 16;
/** For a label, a state and notes, in each target's share of the result. */
const ROOM_FOR_NOTES = 400;

const NEEDS_ANSWER = 'Nothing ran: the person has to be asked first. Send it again for this target alone.';
const TOO_LATE = 'It did not answer in time, and the call there was cancelled. The command may have started.';

const idList = z.array(z.string().min(1)).min(1).max(MAX_TARGETS);
const listCall = z.object({ environment_id: idList, cmd: z.string().min(1) });

interface Outcome {
  readonly text: string;
  readonly hasFailed: boolean;
}

/** Lets a tool that runs `cmd` take a list as its `environment_id`. */
export function inSeveralTargets<T extends Thread>(tool: Tool, parts: Parts<T>): Tool {
  const single = tool.input as z.ZodObject;
  const ids = z.union([z.string(), idList]);
  const input = single.extend({
    environment_id: single.shape.environment_id instanceof z.ZodOptional ? ids.optional() : ids,
  });

  async function run(raw: unknown, call: ToolCall) {
    const given = withoutNulls(raw);
    if (!Array.isArray(given.environment_id)) return tool.run(raw, call);
    const since = performance.now();
    const thread = await parts.identify(call);
    const targets = targetsIn(given, thread);
    const needGrants = targets.filter((target) => !(parts.isLocalFree && isLocal(target)));
    // A client answers by sending the whole call again, so no command may start while a question is open.
    await parts.access.askAhead(thread, needGrants, call.ask);
    const shared = { ...call, since, maxText: Math.floor(MAX_TEXT / targets.length) - ROOM_FOR_NOTES };
    const ms = parts.isPatient ? undefined : timeLeftForReply(shared);
    const outcomes = await Promise.all(targets.map((target) => runIn(target, tool, given, shared, ms)));
    const text = outcomes.map((one) => withoutFalseLabels(one.text.trimEnd(), targets)).join('\n');
    if (outcomes.every(({ hasFailed }) => hasFailed)) throw new EnvhopError('failed', text);
    return text;
  }
  return { ...tool, input, run };
}

/** A fault in the list refuses the whole call. Two names for one target count once. */
function targetsIn(given: unknown, { place }: Thread): Target[] {
  try {
    const targets = parseInput(listCall, given).environment_id.map((id) => resolveTarget(id));
    return [...new Map(targets.map((target) => [target.id, target])).values()];
  } catch (error) {
    throw new EnvhopError('invalid-input', `[${place.target.id}] Nothing ran. ${messageOf(error)}`, { cause: error });
  }
}

/** Never rejects. It gives up after `ms`, since a client that cancels the call would see no target's result. */
async function runIn({ id }: Target, tool: Tool, given: object, call: ToolCall, ms?: number): Promise<Outcome> {
  const [late, ended] = [new AbortController(), new AbortController()];
  const outcome = tool
    .run({ ...given, environment_id: id }, { ...call, signal: AbortSignal.any([call.signal, late.signal]) })
    .then(
      (result) => ({ text: textOf(result), hasFailed: false }),
      (error: unknown) => ({
        text: error instanceof AnswersPending ? `[${id}] ${NEEDS_ANSWER}` : messageOf(error),
        hasFailed: true,
      }),
    )
    .finally(() => ended.abort());
  if (ms === undefined) return outcome;
  const isLate = await sleep(ms, true, { signal: ended.signal }).catch(() => false);
  if (!isLate) return outcome;
  late.abort();
  return { text: `[${id}] ${TOO_LATE}`, hasFailed: true };
}

/** What one target prints must not pass for the start of another's result, so such a line is indented. */
const withoutFalseLabels = (text: string, targets: readonly Target[]): string =>
  targets.reduce((marked, { id }) => marked.split(`\n[${id}]`).join(`\n [${id}]`), text);
