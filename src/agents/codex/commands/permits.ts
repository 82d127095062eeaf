import { randomUUID } from 'node:crypto';
import { EnvhopError } from '../../../base/error.ts';
import { quote } from '../../../base/quote.ts';
import { dropError } from '../../../base/trace.ts';
import { isLocal } from '../../../hops/target.ts';
import type { Sandboxer } from '../../../machine/jobs.ts';
import { declined } from '../../../policy/refusals.ts';
import type { CommandRequest, Permitted } from '../../../threads/agent.ts';
import type { AppServer } from '../app-server.ts';
import type { Approvals } from '../approvals/approvals.ts';
import type { Confinement } from '../approvals/confinement.ts';
import { oneLine } from '../bridge/gate.ts';
import type { Remotes } from '../bridge/remotes.ts';
import { readSandbox } from '../bridge/sandbox.ts';
import type { UserHooks } from '../hooks/user-hooks.ts';
import type { Plan } from '../launch/plan.ts';
import { APP_SERVER } from '../methods.ts';
import type { Json } from '../protocol.ts';
import type { Dialogs } from '../proxy/dialogs.ts';
import type { ClientProxy } from '../proxy/proxy.ts';
import { givenVariables, inheritsUnder } from '../runtime/variables.ts';
import { type Call, type CodexThread, isSandboxed } from '../threads/thread.ts';
import { type CommandConfig, readCommandConfig } from './command-config.ts';
import { stateFor } from './sandbox-state.ts';
import { mustAskByRules } from './user-rules.ts';

interface Parts {
  readonly server: AppServer;
  readonly proxy: ClientProxy;
  readonly dialogs: Dialogs;
  readonly approvals: Approvals;
  readonly confinement: Confinement;
  readonly remotes: Remotes;
  readonly userHooks: UserHooks;
  readonly plan: Plan;
  /** This machine's native program. */
  readonly codex: string;
}

const PURPOSES: Record<CommandRequest['purpose'], string> = {
  command: '',
  job: 'It goes on after this conversation.',
  setup: 'Its effect on the environment holds for later commands there.',
  'earlier setup': 'It is the setup from before the resume, and its effect holds for later commands there.',
  'configured setup': '',
};

/** Gives the commands that envhop runs for a thread the rules, approvals and sandbox that Codex gives its own. */
export class Permits {
  constructor(private readonly parts: Parts) {}

  async permit(thread: CodexThread, request: CommandRequest): Promise<Permitted> {
    const { server, remotes, confinement, userHooks, codex } = this.parts;
    const { place, line, purpose, escalation } = request;
    const { target } = place;
    const config = await readCommandConfig(server, thread.conversation.home.cwd);
    // A subagent's own policy may be stricter than its conversation's.
    const { sandboxState: state } = thread;
    const sandbox = (state || isSandboxed(thread)) && readSandbox({ permissions: state?.permissionProfile });
    const problem = isLocal(target) ? undefined : remotes.for(target).current().sandboxProblem;
    const leaves = Boolean(sandbox) && escalation !== undefined;
    const isConfined = Boolean(sandbox) && !problem && !leaves;
    const call: Call = { id: `envhop-${randomUUID()}`, thread, target, isConfined };

    if (purpose === 'configured setup') call.decision = 'by the person';
    else {
      await userHooks.judgeCommand(call, request);
      const isRuled = await mustAskByRules(codex, config.ruleFolders, line);
      const needsNoSandbox = leaves && !problem;
      if (isRuled || needsNoSandbox || thread.conversation.approvalPolicy === 'untrusted')
        await this.#approve(call, request, { leaves: needsNoSandbox, isRuled });
      const [action, argv] = [`run \`${oneLine(line)}\``, ['sh', '-c', line]];
      if (sandbox && problem) await confinement.permit({ call, action, argv, sandbox, problem });
    }
    return {
      decision: call.decision,
      sandboxer: isConfined ? await this.#sandboxer(thread, request, config) : undefined,
      inherits: inheritsUnder(config.variables),
      // The user's `set` was written for this machine, and may hold its credentials.
      env: isLocal(target) ? givenVariables(config.variables, {}) : {},
    };
  }

  /** Asks as Codex does about a command of its own, so that the same answers hold. */
  async #approve(call: Call, request: CommandRequest, { leaves, isRuled }: { leaves: boolean; isRuled: boolean }) {
    const { line, cwd, purpose, escalation } = request;
    const { proxy, dialogs, approvals } = this.parts;
    const { id, thread, target } = call;
    if (!dialogs.canApprove(thread)) {
      const cause = leaves ? 'to leave the sandbox needs' : 'this command needs';
      throw new EnvhopError('refused', `Refused: ${cause} approval, and nobody can be asked.`);
    }
    const method = APP_SERVER.itemCommandExecutionRequestApproval;
    const { id: threadId, turn } = thread.shownAs;
    const params = {
      kind: 'command',
      threadId,
      turnId: turn?.id ?? '',
      itemId: id,
      startedAtMs: Date.now(),
      environmentId: target.id,
      cwd,
      command: quote('bash', '-lc', line),
      // With no proposal, no saved rule answers the question, and none is offered.
      proposedExecpolicyAmendment: isRuled ? undefined : [],
      reason: [escalation, leaves && 'It runs outside the sandbox.', PURPOSES[purpose]].filter(Boolean).join(' '),
    };
    const ask = (shown: Json) => proxy.request(method, shown, id).catch(dropError('asking the person'));
    const withdraw = () => proxy.withdraw(threadId, id);
    const turnEnded = thread.turn?.ended.signal;
    turnEnded?.addEventListener('abort', withdraw);
    thread.calls.set(id, call);
    try {
      await approvals.request(thread, method, params, ask);
    } finally {
      thread.calls.delete(id);
      turnEnded?.removeEventListener('abort', withdraw);
    }
    if (!call.approved) throw declined(`this command in ${target.id}`);
  }

  async #sandboxer(thread: CodexThread, request: CommandRequest, config: CommandConfig): Promise<Sandboxer> {
    const { remotes, plan, codex } = this.parts;
    const { place, machine, cwd } = request;
    const isHere = isLocal(place.target);
    const installed = isHere ? { program: codex } : remotes.for(place.target).current().runtime.installed;
    if (!thread.sandboxState || !installed)
      throw new EnvhopError('unsupported', 'Nothing ran: this Codex does not tell envhop what its sandbox allows.');
    const roots = thread.environmentAt(place).runtimeWorkspaceRoots ?? [];
    const state = stateFor(thread.sandboxState, { roots, dropped: isHere ? [] : plan.extraRoots, cwd });
    const flags = config.filtersNetwork ? ['--sandbox-state-disable-network'] : [];
    const argv = [installed.program, 'sandbox', '--sandbox-state-json', JSON.stringify(state), ...flags, '--'];
    if (!('home' in installed)) return { argv };
    await machine.makeFolder(installed.home, { recursive: true });
    return { argv, env: { CODEX_HOME: installed.home } };
  }
}
