import type { RuntimeChoice } from '../config/settings.ts';
import type { ConsentFlags } from '../policy/consent.ts';
import type { Target } from '../target/target.ts';

/** What envhop's own flags ask for. */
export interface Wishes extends ConsentFlags {
  /** For Codex, in every target. */
  readonly runtime?: RuntimeChoice;
  /** Where the first conversation starts. */
  readonly start?: {
    readonly target: Target;
    readonly cwd: string | undefined;
    /** For the commands in that target, and no other. */
    readonly variables: Readonly<Record<string, string>>;
  };
}
