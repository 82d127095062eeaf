import { EnvhopError } from '../../../base/error.ts';
import { inertText, plainLine } from '../../../base/text.ts';
import type { Target } from '../../../hops/target.ts';
import type { Consent } from '../../../policy/consent.ts';
import { denied } from '../../../policy/refusals.ts';
import type { Confinement } from '../approvals/confinement.ts';
import { refuseIfStale } from '../hooks/guard.ts';
import { EXEC_SERVER } from '../methods.ts';
import type { Json } from '../protocol.ts';
import type { Entry } from '../threads/entry.ts';
import type { Call, Thread } from '../threads/thread.ts';
import type { Threads } from '../threads/threads.ts';
import type { Gate } from './bridge.ts';
import { forTarget, startSchema } from './process-start.ts';
import type { Remote } from './remote.ts';
import { readSandbox } from './sandbox.ts';

const READS = /^fs\/(getMetadata|getMetadataBatch|readFile|readDirectory|canonicalize|walk)$/;
const STOPS = /^process\/(terminate|signal)$/;

interface Parts {
  readonly threads: Threads;
  readonly entry: Entry;
  readonly confinement: Confinement;
  readonly consent: Consent;
  variablesIn(target: Target): Readonly<Record<string, string>>;
}

/** The last check before a target: the call must be meant for it, and be confined or accepted as unconfined. */
export function createGate({ threads, entry, confinement, consent, variablesIn }: Parts): Gate {
  const terminals = new Map<unknown, Thread>();

  async function confined(remote: Remote, params: Json, call: Call, action: string): Promise<Json> {
    const sandbox = readSandbox(params.sandbox);
    const problem = remote.current().sandboxProblem;
    if (!sandbox || !problem) return params;
    await confinement.permit({ call, action, sandbox, problem });
    return { ...params, sandbox: null };
  }

  async function start(remote: Remote, params: Json): Promise<Json> {
    const request = startSchema.parse(params);
    const call = threads.find(request.metadata.threadId)?.calls.get(request.metadata.toolCallId);
    if (call?.target.id !== remote.target.id) throw misplaced(remote);
    if (params.tty) terminals.set(params.processId, call.thread);
    const { runtime, sandboxProblem } = remote.current();
    const action = `run \`${oneLine(request.argv.at(-1) ?? '')}\``;
    if (!readSandbox(params.sandbox)) await confinement.permitExempt(call, action, sandboxProblem);
    return confined(remote, forTarget(request, runtime.info, variablesIn(remote.target)), call, action);
  }

  /** Input to a terminal passes no hook, so the guard's checks are made here. */
  async function type(remote: Remote, params: Json): Promise<Json> {
    const thread = terminals.get(params.processId);
    if (thread?.place.target.id !== remote.target.id) throw misplaced(remote);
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
    // A write that no call has announced does not ride on another's approval.
    const call = patch ?? { ...latest, approved: false };
    return confined(remote, params, call, `${method === EXEC_SERVER.fsRemove ? 'delete' : 'write'} ${plainLine(path)}`);
  }

  async function judge(remote: Remote, method: string, params: Json): Promise<Json> {
    if (method === EXEC_SERVER.processStart) return start(remote, params);
    if (method === EXEC_SERVER.processWrite) return type(remote, params);
    if (method.startsWith('fs/') && !READS.test(method)) return write(remote, method, params);
    const sandbox = readSandbox(params.sandbox);
    // A sandbox that would allow every read adds nothing to one.
    return sandbox && !sandbox.hidesFiles && remote.current().sandboxProblem ? { ...params, sandbox: null } : params;
  }

  return async (remote, method, params) => {
    if (method === EXEC_SERVER.processTerminate) terminals.delete(params.processId);
    if (STOPS.test(method)) return params;
    const allowed = await judge(remote, method, params);
    // Last, since the person may have denied the target while a question was open.
    if (consent.entry(remote.target) === 'denied') throw denied(remote.target);
    return allowed;
  };
}

/** The whole command, with its line breaks shown, so that it cannot add lines to the question. */
const oneLine = (command: string): string => inertText(command).replaceAll('\n', ' ↵ ');

const misplaced = ({ target }: Remote): EnvhopError =>
  new EnvhopError(`Nothing ran: this call was bound for ${target.id}, which is not your target. Send it again.`);
