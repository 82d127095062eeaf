import type { Progress } from '../machine/copy.ts';
import type { Problem } from './copies.ts';
import type { PulledFile } from './pulls.ts';

export interface SyncRequest {
  readonly push?: boolean;
  readonly pull?: boolean;
  readonly dryRun?: boolean;
  /** Lifts the hold on files and the limit on deletions. */
  readonly force?: boolean;
  /** Files and folders, from the project's, whose conflicts are settled for this machine's version, or for the copy's. */
  readonly ours?: readonly string[];
  readonly theirs?: readonly string[];
  /** Files that a pull leaves in the copy, as it does ignored ones. The path has a character for each byte. */
  leaves?(path: string): boolean;
  /** Asks the person whether these held files may come home. Without it they wait. */
  confirmHeld?(held: readonly Problem[]): Promise<boolean>;
  /** In a dry run, gets what a pull would write, while that can be read. */
  onPreview?(files: readonly PulledFile[]): void;
  /** It gets the conflicts instead, as `theirs` would settle them. */
  readonly previewsConflicts?: boolean;
  /** The versions of held files that the person has already said yes to. */
  readonly agreed?: ReadonlySet<string>;
  onProgress?(progress: Progress): void;
  /** Another sync of the project is running. */
  onWait?(): void;
  readonly signal?: AbortSignal;
}
