import type { Machine } from '../machine/machine.ts';
import type { Commits } from './commits/commits.ts';
import type { CopyState } from './copy-state.ts';
import type { Downloads } from './downloads.ts';
import type { Holds } from './held.ts';
import type { IgnoreRules } from './ignore-rules.ts';
import type { LocalTree } from './local-tree.ts';
import type { OpenCopy } from './open-copy.ts';
import type { Project } from './project.ts';
import type { SyncRequest } from './sync-request.ts';
import type { Change } from './version.ts';

/** What a sync starts from. */
export interface Setting {
  readonly project: Project;
  readonly machine: Machine;
  readonly request: SyncRequest;
  readonly signal: AbortSignal;
  readonly rules: IgnoreRules;
  readonly tree: LocalTree;
  readonly copy: OpenCopy;
}

/** What its steps share, once both sides have been scanned. */
export interface Sync extends Setting {
  readonly state: CopyState;
  /** Where the project differs from the base, as `state.there` says of the copy. */
  readonly here: Map<string, Change>;
  readonly downloads: Downloads;
  /** Only for a project that is a repository. */
  readonly commits: Commits | undefined;
  /** Why each of these paths stays as it is on both sides. */
  readonly conflicts: Map<string, string>;
  /** Conflicts in which the copy is to win. */
  readonly overruled: Set<string>;
  readonly notes: string[];
  holdsOf(): Promise<Holds>;
}
