import * as z from 'zod';
import type { Target } from '../../../hops/target.ts';
import type { ToolCall } from '../../../mcp/tool.ts';
import type { LaunchOptions } from '../../../threads/launch-options.ts';
import { localPlace, type Place, type Places } from '../../../threads/place.ts';
import { Threads } from '../../../threads/threads.ts';
import type { AppServer } from '../app-server.ts';
import type { Remotes } from '../bridge/remotes.ts';
import { SANDBOX_STATE, stateSchema } from '../commands/sandbox-state.ts';
import { isReviewer, type OpenedThread, subagentName, type ThreadInfo } from '../protocol.ts';
import { type Call, CodexThread } from './thread.ts';

const metaSchema = z.object({ threadId: z.string(), [SANDBOX_STATE]: stateSchema.optional().catch(undefined) });

/** Makes threads from what Codex's server says of them. */
export class CodexThreads extends Threads<CodexThread> {
  readonly #meeting = new Map<string, Promise<CodexThread>>();

  constructor(
    private readonly server: AppServer,
    private readonly remotes: Remotes,
    start: LaunchOptions['start'],
  ) {
    super(start);
    this.events.listen({
      turnStarted(thread) {
        thread.hasHistory = true;
      },
      turnEnded: (thread) => {
        thread.calls.clear();
        // Codex does not say when a reviewer's turn ends.
        for (const other of this.all()) if (other.shownAs === thread) other.endTurn();
      },
    });
  }

  callsIn(target: Target): Call[] {
    return this.all().flatMap((thread) => [...thread.calls.values()].filter((call) => call.target.id === target.id));
  }

  /** Adds a conversation that a client has started, resumed or forked. */
  open(opened: OpenedThread, forkOf?: Places): Promise<CodexThread> {
    const { thread: info, cwd, runtimeWorkspaceRoots, approvalPolicy, sandbox } = opened;
    const conversation = {
      home: { cwd, roots: runtimeWorkspaceRoots ?? [] },
      approvalPolicy,
      sandbox: sandbox.type,
      isPlanning: opened.collaborationMode?.mode === 'plan',
    };
    const origin = { place: localPlace(cwd), forkOf, name: nameOf(info), ephemeral: info.ephemeral };
    return this.add(info.id, origin, (init) => new CodexThread(init, info, conversation));
  }

  /** The thread that called one of envhop's tools or hooks. */
  readonly identify = async ({ meta }: ToolCall): Promise<CodexThread> => {
    const { threadId, [SANDBOX_STATE]: sandboxState } = metaSchema.parse(meta);
    return Object.assign(await this.meet(threadId), { sandboxState });
  };

  /** Nothing announces a subagent, so it is looked up when it first calls. */
  async meet(id: string): Promise<CodexThread> {
    const known = this.#meeting.get(id) ?? this.find(id);
    if (known) return known;
    const meeting = this.#lookUp(id).finally(() => this.#meeting.delete(id));
    this.#meeting.set(id, meeting);
    return meeting;
  }

  async #lookUp(id: string): Promise<CodexThread> {
    const info = await this.server.readThread(id);
    const parent = info.parentThreadId ? await this.meet(info.parentThreadId) : undefined;
    const strictest = { home: { cwd: info.cwd, roots: [] }, approvalPolicy: 'never', sandbox: 'readOnly' };
    // A subagent may start with a copy of its parent's history.
    if (parent && info.forkedFromId && !this.placesOf(id)) this.journalOf(id, info.ephemeral).copyFrom(parent.journal);
    const origin = { place: this.#inherited(info, parent), parent, name: nameOf(info), ephemeral: info.ephemeral };
    return this.add(id, origin, (init) => new CodexThread(init, info, parent?.conversation ?? strictest));
  }

  /** Codex knows where the parent was at the spawn, and the parent may have moved since. */
  #inherited({ environments, cwd }: ThreadInfo, parent: CodexThread | undefined): Place {
    const [only, second] = environments ?? [];
    if (!only || second || only.environmentId === parent?.place.target.id) return parent?.place ?? localPlace(cwd);
    const remote = this.remotes.find(only.environmentId);
    if (!remote) return localPlace(only.cwd);
    const { target, connection } = remote;
    return { ...parent?.placeIn(target), target, cwd: only.cwd, identity: connection?.open.identity ?? '' };
  }
}

function nameOf(info: ThreadInfo): string | undefined {
  if (!info.parentThreadId) return undefined;
  return isReviewer(info) ? 'reviewer' : `subagent ${subagentName(info)}`;
}
