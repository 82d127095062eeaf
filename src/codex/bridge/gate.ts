import { fileURLToPath } from 'node:url';
import { z } from 'zod';
import { EnvhopError } from '../../config/error.ts';
import { plainLine } from '../../config/text.ts';
import { quote } from '../../link/quote.ts';
import { refuseIfStale } from '../hooks/guard.ts';
import type { Json } from '../protocol.ts';
import type { Entry } from '../threads/entry.ts';
import type { Call, Thread } from '../threads/thread.ts';
import type { Threads } from '../threads/threads.ts';
import type { Gate } from './bridge.ts';
import type { Confinement } from './confinement.ts';
import type { Remote } from './remote.ts';
import { readSandbox } from './sandbox.ts';

const startSchema = z.object({
  argv: z.array(z.string()),
  metadata: z.object({ threadId: z.string(), toolCallId: z.string() }),
  envPolicy: z.looseObject({ exclude: z.array(z.string()) }).nullish(),
});

const READS = /^fs\/(getMetadata|getMetadataBatch|readFile|readDirectory|canonicalize|walk)$/;

/** The last check before a target: the call must be meant for it, and be confined or accepted as unconfined. */
export function createGate(threads: Threads, entry: Entry, confinement: Confinement): Gate {
  const terminals = new Map<unknown, Thread>();

  async function confined(remote: Remote, params: Json, call: Call, action: string): Promise<Json> {
    const sandbox = readSandbox(params.sandbox);
    const problem = remote.current().sandboxProblem;
    if (!sandbox || !problem) return params;
    await confinement.permit(remote.target, { call, action, sandbox, problem });
    return { ...params, sandbox: null };
  }

  function start(remote: Remote, params: Json): Promise<Json> {
    const { argv, metadata, envPolicy } = startSchema.parse(params);
    const call = threads.find(metadata.threadId)?.calls.get(metadata.toolCallId);
    if (call?.target.id !== remote.target.id) throw misplaced(remote);
    if (params.tty) terminals.set(params.processId, call.thread);
    // The runtime's own home is no business of a command's.
    const own = envPolicy && { ...envPolicy, exclude: [...envPolicy.exclude, 'CODEX_HOME'] };
    const sent = { ...params, envPolicy: own, argv: withRuntimePath(argv, remote.current().info.prependPathDirs) };
    return confined(remote, sent, call, `run \`${plainLine(argv.at(-1) ?? '', 2000)}\``);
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
    const call = calls.findLast((open) => open.paths?.includes(path)) ?? calls.at(-1);
    if (!call) throw misplaced(remote);
    return confined(remote, params, call, `${method === 'fs/remove' ? 'delete' : 'write'} ${plainLine(path)}`);
  }

  return async (remote, method, params) => {
    if (method === 'process/start') return start(remote, params);
    if (method === 'process/write') return type(remote, params);
    if (method === 'process/terminate') terminals.delete(params.processId);
    if (method.startsWith('fs/') && !READS.test(method)) return write(remote, method, params);
    const sandbox = readSandbox(params.sandbox);
    // A sandbox that would allow every read adds nothing to one.
    return sandbox && !sandbox.hidesFiles && remote.current().sandboxProblem ? { ...params, sandbox: null } : params;
  };
}

/** Debian's login files reset PATH, which would hide the `rg` that the model is told to use. */
function withRuntimePath(argv: readonly string[], folderUrls: readonly string[]): readonly string[] {
  const [shell = '', option, script] = argv;
  if (option !== '-lc' || argv.length !== 3 || !/(^|\/)(ba|da|z)?sh$/.test(shell) || folderUrls.length === 0)
    return argv;
  const folders = folderUrls.map((url) => fileURLToPath(url)).join(':');
  return [shell, option, `PATH="$PATH":${quote(folders)}; ${script}`];
}

const misplaced = ({ target }: Remote): EnvhopError =>
  new EnvhopError(`Nothing ran: this call was bound for ${target.id}, which is not your target. Send it again.`);
