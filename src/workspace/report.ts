import type { Problem } from './copies.ts';

export interface FileChange {
  /** From the project's folder, as ordinary text. */
  readonly path: string;
  readonly change: 'added' | 'changed' | 'deleted' | 'merged';
}

export interface HeldFile extends Problem {
  /** Stands for this content at this path. */
  readonly version: string;
}

/** What one sync did, or in a dry run would do. */
export interface SyncReport {
  readonly target: string;
  /** The copy's real path there. */
  readonly folder: string;
  /** The copy was made, or filled again. */
  readonly isNew: boolean;
  readonly sent: readonly FileChange[];
  readonly cameHome: readonly FileChange[];
  /** The commits that came home on the copy's branch. `notes` tells of those that could not move the local one. */
  readonly commits?: { readonly count: number; readonly branch: string; readonly movedLocalBranch: boolean };
  /** Present if commits that were made in the copy could not come home. `notes` says why. */
  readonly leftCommits?: true;
  /** How many changes in the copy wait for a pull, apart from conflicts and held files. */
  readonly waiting: number;
  readonly conflicts: readonly Problem[];
  readonly held: readonly Problem[];
  /** Why nothing came home. */
  readonly refusal?: string;
  /** What else the person should know, a sentence or two each. */
  readonly notes: readonly string[];
}

/** Whether files or commits came home, or would in a dry run. */
export const bringsSomething = ({ cameHome, commits }: SyncReport): boolean =>
  cameHome.length > 0 || commits !== undefined;
