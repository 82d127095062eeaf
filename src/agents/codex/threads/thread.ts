import { isLocal, type Target } from '../../../hops/target.ts';
import { Thread, type ThreadInit } from '../../../threads/thread.ts';
import type { SandboxState } from '../commands/sandbox-state.ts';
import { type ApprovalPolicy, type Environment, isReviewer, type ThreadInfo } from '../protocol.ts';

/** A shell, patch or image call that the guard has let through and that has not ended. */
export interface Call {
  readonly id: string;
  readonly thread: CodexThread;
  readonly target: Target;
  /** The files that it changes, once Codex has announced them. */
  paths?: readonly string[];
  /** The same with their diffs, in Codex's form. */
  changes?: unknown;
  /** Somebody said yes to this very call, knowing whether a sandbox would be around it. */
  approved?: boolean;
  /** It is known to run inside the sandbox, so a yes to it is none to the same command outside. */
  isConfined?: boolean;
  /** The person said no in a dialog of envhop's. */
  declined?: boolean;
  /** Gets the exit code of its command. */
  onExit?(code: unknown): void;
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
  /** It is in Codex's plan mode. */
  isPlanning?: boolean;
}

/** A thread, with what Codex itself holds for it. */
export class CodexThread extends Thread {
  declare readonly parent: CodexThread | undefined;
  /** False for a subagent to which Codex can only add environments. Its calls must then name one. */
  readonly steerable: boolean;
  /** The environments that Codex has for it, with their folders. */
  selected: Map<string, string>;
  /** Its environment was selected while the target was down, so Codex knows nothing of the shell there. */
  selectedWhileDown = false;
  /** It has changed target in this run, so a code cell may still be bound to an earlier one. */
  hasMoved = false;
  /** It has had a turn, so there is something to resume. */
  hasHistory = false;
  /** Why no more calls of the running model step may run: Codex fixed its environment before a move. */
  staleStep: string | undefined;
  /** The way back into its saved target, after a resume. */
  returning: Promise<void> | undefined;
  /** What its sandbox allows, as its latest call to envhop had it. */
  sandboxState: SandboxState | undefined;
  /** The thread under whose id Codex reports its calls. A reviewer's is its parent. */
  readonly shownAs: CodexThread;
  readonly calls: Map<string, Call>;
  #openQuestions = 0;

  constructor(
    init: ThreadInit<CodexThread>,
    info: ThreadInfo,
    readonly conversation: Conversation,
  ) {
    const reviewed = isReviewer(info) ? init.parent : undefined;
    super({ ...init, journal: reviewed?.journal ?? init.journal });
    this.shownAs = reviewed ?? this;
    this.calls = reviewed?.calls ?? new Map();
    this.steerable = info.canAcceptDirectInput !== false;
    this.selected = selectionOf(info);
  }

  get title(): string {
    return this.name ?? 'Codex';
  }

  get isReviewer(): boolean {
    return this.shownAs !== this;
  }

  get isWaiting(): boolean {
    return this.#openQuestions > 0;
  }

  /** Counts the thread as waiting until the person's answer is in. */
  whileAsking<Result>(answer: Promise<Result>): Promise<Result> {
    this.#openQuestions++;
    return answer.finally(() => this.#openQuestions--);
  }

  environmentAt({ target, cwd, workspace } = this.place): Environment {
    const { home } = this.conversation;
    const isInCopy = workspace && `${cwd}/`.startsWith(`${workspace.folder}/`);
    const roots = isLocal(target) ? new Set([cwd, ...home.roots]) : [isInCopy ? workspace.folder : cwd];
    return { environmentId: target.id, cwd, runtimeWorkspaceRoots: [...roots] };
  }
}

export const selectionOf = ({ environments }: Pick<ThreadInfo, 'environments'>): Map<string, string> =>
  new Map(environments?.map(({ environmentId, cwd }) => [environmentId, cwd]));

export const confines = (mode: string): boolean => mode !== 'dangerFullAccess' && mode !== 'externalSandbox';

export const isSandboxed = ({ conversation }: CodexThread): boolean => confines(conversation.sandbox);
