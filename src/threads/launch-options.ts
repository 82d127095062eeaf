import type { RuntimeChoice } from '../config/settings.ts';
import type { Target } from '../hops/target.ts';
import type { Machines } from '../machine/machines.ts';
import type { ConsentFlags } from '../policy/consent.ts';

/** Takes a PreToolUse event, and returns the reason to deny it. A rejection denies too. */
export type Vet = (event: Record<string, unknown>, machines: Machines) => Promise<string | undefined>;

/** What envhop's own flags ask for. */
export interface LaunchOptions extends ConsentFlags {
  /** For Codex, in every target. */
  readonly runtime?: RuntimeChoice;
  /** A worker's guard. */
  readonly vet?: Vet;
  /** For a worker, whose guard judges each command as if it started in the worktree: a `cd` does not last. */
  readonly keepsFolder?: boolean;
  /** Where the first conversation starts. */
  readonly start?: {
    readonly target: Target;
    readonly cwd: string | undefined;
    /** The project goes along, and a relative `cwd` starts in its copy. */
    readonly bring?: boolean;
    /** For the commands in that target, and no other. */
    readonly variables: Readonly<Record<string, string>>;
  };
}
