import { EnvhopError } from '../../../base/error.ts';
import { inertText, plainLine } from '../../../base/text.ts';
import { visibleLine } from '../../../base/visible.ts';
import type { Consent } from '../../../policy/consent.ts';
import { denied } from '../../../policy/refusals.ts';
import type { Environments } from '../../../threads/commands/environments.ts';
import type { Entry } from '../../../threads/entry.ts';
import type { Confinement } from '../approvals/confinement.ts';
import { elsewhere, refuseIfStale } from '../hooks/guard.ts';
import { EXEC_SERVER } from '../methods.ts';
import type { Json } from '../protocol.ts';
import { RpcError, UNKNOWN_METHOD } from '../rpc.ts';
import type { Call, CodexThread } from '../threads/thread.ts';
import type { CodexThreads } from '../threads/threads.ts';
import { EFFECTS, type Effect } from './allowed.ts';
import type { Gate } from './bridge.ts';
import { forTarget, startSchema } from './process-start.ts';
import type { Remote } from './remote.ts';
import { readSandbox } from './sandbox.ts';

interface Parts {
  readonly threads: CodexThreads;
  readonly entry: Entry<CodexThread>;
  readonly confinement: Confinement;
  readonly consent: Consent;
  readonly environments: Environments<CodexThread>;
}

/** The last check before a target: the call must be meant for it, and be confined or accepted as unconfined. */
export function createGate({ threads, entry, confinement, consent, environments }: Parts): Gate {
  const terminals = new Map<unknown, CodexThread>();

  async function confined(remote: Remote, params: Json, call: Call, action: string, argv?: string[]): Promise<Json> {
    const sandbox = readSandbox(params.sandbox);
    const problem = remote.current().sandboxProblem;
    if (!sandbox || !problem) return params;
    await confinement.permit({ call, action, argv, sandbox, problem });
    return { ...params, sandbox: null };
  }

  async function start(remote: Remote, params: Json): Promise<Json> {
    const request = startSchema.parse(params);
    const thread = threads.find(request.metadata.threadId);
    const call = thread?.calls.get(request.metadata.toolCallId);
    if (call?.target.id !== remote.target.id) throw misplaced(remote, thread);
    if (params.tty) terminals.set(params.processId, call.thread);
    const { sandboxProblem } = remote.current();
    const action = `run \`${oneLine(request.argv.at(-1) ?? '')}\``;
    const machine = await remote.current().reconnector.machine();
    const environment = await environments.of(call.thread, machine, { signal: call.thread.turn?.ended.signal });
    if (!readSandbox(params.sandbox)) await confinement.permitExempt(call, action, sandboxProblem, request.argv);
    return confined(remote, forTarget(request, environment), call, action, request.argv);
  }

  /** Input to a terminal passes no hook, so the guard's checks are made here. */
  async function type(remote: Remote, params: Json): Promise<Json> {
    const thread = terminals.get(params.processId);
    if (thread?.place.target.id !== remote.target.id) throw misplaced(remote, thread);
    refuseIfStale(thread);
    await entry.check(thread);
    return params;
  }

  function write(remote: Remote, method: string, params: Json): Promise<Json> {
    // File requests name no thread, so they are matched to the calls that the guard let into this target.
    const calls = threads.callsIn(remote.target);
    const path = decodeURIComponent(String(params.path).replace('file://', ''));
    const patch = calls.findLast((open) => open.paths?.some((own) => `${own}/`.startsWith(`${path}/`)));
    const latest = calls.at(-1);
    if (!latest) throw misplaced(remote);
    // A write that no call has announced is not covered by another's approval.
    const call = patch ?? { ...latest, approved: false, changes: undefined };
    // The answer covers the whole patch, whose diff the question shows.
    const action = `${method === EXEC_SERVER.fsRemove ? 'delete' : 'write'} ${visibleLine(path)}`;
    return confined(remote, params, call, (call.paths?.length ?? 0) > 1 && patch ? 'make these edits' : action);
  }

  async function judge(effect: Effect, remote: Remote, method: string, params: Json): Promise<Json> {
    if (effect === 'start') return start(remote, params);
    if (effect === 'input') return type(remote, params);
    if (effect === 'write') return write(remote, method, params);
    const sandbox = readSandbox(params.sandbox);
    // A sandbox that would allow every read adds nothing to one.
    return sandbox && !sandbox.hidesFiles && remote.current().sandboxProblem ? { ...params, sandbox: null } : params;
  }

  return async (remote, method, params) => {
    const effect = EFFECTS.get(method);
    if (!effect) throw unknown(remote, method);
    if (method === EXEC_SERVER.processTerminate) terminals.delete(params.processId);
    if (effect === 'stop') return params;
    const allowed = await judge(effect, remote, method, params);
    // Last, since the person may have denied the target while a question was open.
    if (consent.entry(remote.target) === 'denied') throw denied(remote.target);
    return allowed;
  };
}

/** The whole command, with its line breaks shown, so that it cannot add lines to the question. */
export const oneLine = (command: string): string => inertText(command).replaceAll('\n', ' ↵ ');

const unknown = ({ target }: Remote, method: string): RpcError =>
  new RpcError(
    UNKNOWN_METHOD,
    `Nothing ran: envhop does not know ${plainLine(method, 80)}, and does not pass it to ${target.id}.`,
  );

function misplaced({ target }: Remote, thread?: CodexThread): EnvhopError {
  if (thread && !thread.isIn(target)) return elsewhere(thread, target.id);
  const advice = 'To work there, call env_switch first.';
  return new EnvhopError(
    'refused',
    `Nothing ran: this call was bound for ${target.id}, which is not your target. ${advice}`,
  );
}
