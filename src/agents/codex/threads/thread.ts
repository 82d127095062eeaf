import { isLocal, type Target } from '../../../hops/target.ts';
import type { Journal } from '../../../threads/journal.ts';
import type { Place } from '../../../threads/place.ts';
import type { ApprovalPolicy, Environment, ThreadInfo } from '../protocol.ts';

/** A shell, patch or image call that the guard has let through and that has not ended. */
export interface Call {
  readonly id: string;
  readonly thread: Thread;
  readonly target: Target;
  /** The files that it changes, once Codex has announced them. */
  paths?: readonly string[];
  /** Somebody said yes to this very call, knowing whether a sandbox would be around it. */
  approved?: boolean;
  /** The person said no in a dialog of envhop's. */
  declined?: boolean;
  /** For the audit log. */
  decision?: string;
}

/** What a conversation and its subagents have in common. */
export interface Conversation {
  /** The local folder, and the folders that the sandbox may write besides. */
  home: { cwd: string; roots: readonly string[] };
  approvalPolicy: ApprovalPolicy;
  /** Such as `workspaceWrite` or `dangerFullAccess`. */
  sandbox: string;
}

/** A conversation or a subagent. */
export class Thread {
  readonly id: string;
  readonly title: string;
  /** False for a subagent to which Codex can only add environments. Its calls must then name one. */
  readonly steerable: boolean;
  readonly ephemeral: boolean;
  /** The environments that Codex has for it, with their folders. */
  selected: Map<string, string>;
  /** Its environment was selected while the target was down, so Codex knows nothing of the shell there. */
  selectedBlind = false;
  /** Why its calls fail, since the last one did. */
  problem: string | undefined;
  /** The person said yes to this one visit. */
  invited = false;
  /** It has changed target in this run, so a code cell may still be bound to an earlier one. */
  hasMoved = false;
  /** It has had a turn, so there is something to resume. */
  hasHistory = false;
  /** Why no more calls of the running model step may run: Codex fixed its environment before a move. */
  staleStep: string | undefined;
  /** To tell the model at the next chance. */
  notice: string | undefined;
  /** The way back into its saved target, after a resume. */
  returning: Promise<void> | undefined;
  turn: { readonly id: string; readonly ended: AbortController } | undefined;
  readonly calls = new Map<string, Call>();

  constructor(
    info: ThreadInfo,
    public place: Place,
    readonly conversation: Conversation,
    readonly journal: Journal,
    readonly parent?: Thread,
  ) {
    this.id = info.id;
    this.title = info.parentThreadId ? `subagent ${info.agentNickname ?? info.id}` : 'Codex';
    this.steerable = info.canAcceptDirectInput !== false;
    this.ephemeral = info.ephemeral ?? false;
    this.selected = selectionOf(info);
  }

  /** The conversation's own thread. */
  get root(): Thread {
    return this.parent?.root ?? this;
  }

  beginTurn(id: string): void {
    if (this.turn?.id === id) return;
    this.endTurn();
    this.turn = { id, ended: new AbortController() };
    this.hasHistory = true;
  }

  endTurn(): void {
    this.turn?.ended.abort();
    this.turn = undefined;
    this.calls.clear();
  }

  environmentAt({ target, cwd }: Place = this.place): Environment {
    const { home } = this.conversation;
    const roots = isLocal(target) ? new Set([cwd, ...home.roots]) : [cwd];
    return { environmentId: target.id, cwd, runtimeWorkspaceRoots: [...roots] };
  }
}

export const selectionOf = ({ environments }: Pick<ThreadInfo, 'environments'>): Map<string, string> =>
  new Map(environments?.map(({ environmentId, cwd }) => [environmentId, cwd]));

export const confines = (mode: string): boolean => mode !== 'dangerFullAccess' && mode !== 'externalSandbox';

export const isSandboxed = ({ conversation }: Thread): boolean => confines(conversation.sandbox);
