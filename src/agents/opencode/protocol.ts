// What envhop and its two plugins say to each other.

/** Denies every tool until the plugin has loaded and takes it away. */
export const UNTIL_LOADED = '**';

/** A conversation or a subagent. A fork inherits `metadata`, and so the id of its original. */
export type Session = { id: string; parentID?: string; metadata?: { envhop?: string } };

/** OpenCode's project on this machine. Outside a repository, `worktree` is `/`. */
export type Project = { directory: string; worktree: string };

export type Fields = Record<string, unknown>;

export type Call = Project & { id: string; session: Session; step: string; tool: string; args: Fields };

/** For OpenCode to judge by its rules. `always` is what "Allow always" covers, in that `target` alone. */
export type Request = { target: string; permission: string; patterns: string[]; always: string[]; metadata?: Fields };

export interface Plugin {
  /** Rejects if a rule or the person says no. */
  permit(call: string, request: Request): Promise<void>;
  /** Changes what the screen shows of a running call. */
  show(call: string, view: { input?: Fields; metadata?: Fields }): Promise<void>;
}

export interface Screen {
  tell(message: string): void;
  choose(question: string, choices: string[]): Promise<string | undefined>;
}
