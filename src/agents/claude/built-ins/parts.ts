import type { Target } from '../../../hops/target.ts';
import type { ToolService } from '../../../mcp/service.ts';
import type { Thread } from '../../../threads/thread.ts';
import type { Callers } from '../callers.ts';
import type { Messages } from '../messages.ts';
import type { Rules } from '../rules.ts';
import type { TrustedTargets } from '../trusted-targets.ts';
import type { Calls } from './calls.ts';
import type { Files } from './files.ts';
import type { Instructions } from './instructions.ts';

/** What the launcher has made, whether or not Claude Code's own tools follow a thread. */
export interface Launcher {
  readonly service: ToolService;
  readonly callers: Callers;
  readonly calls: Calls;
  readonly messages: Messages;
  readonly trusted: TrustedTargets;
  /** envhop's own tools, as Claude Code names them. */
  readonly toolNames: readonly string[];
  readonly isInteractive: boolean;
  /** A worker's guard judges each command as if it started in the worktree. */
  readonly keepsFolder: boolean;
  rulesFor(thread: Thread, target: Target): Rules;
}

/** What the answers to the mod are made from. */
export interface Parts extends Launcher {
  readonly files: Files;
  readonly instructions: Instructions;
  /** The program that every command has to pass. */
  readonly prefix: string;
}
