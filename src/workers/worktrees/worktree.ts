import type { Route } from '../formats/instructions.ts';

/** A worker's checkout, on this machine or in a target. */
export interface Worktree {
  /** As it is shown. */
  readonly name: string;
  readonly route: Route;
  exists(): Promise<boolean>;
  /** Returns what git prints there. */
  git(...args: string[]): Promise<string>;
  /** What `remove` would lose, apart from uncommitted files. */
  unsaved(): Promise<string | undefined>;
  /** What Codex's sandbox must be able to write for git to commit and push. */
  gitFolders(): Promise<string[]>;
  switchTo(start: Start): Promise<void>;
  beforeTurn(): Promise<void>;
  /** Makes sure that what the worker has pushed is at origin. */
  deliver(): Promise<void>;
  /** Returns a commit there, on top of HEAD, with the files as they are now. */
  snapshot(): Promise<string>;
  /** Keeps a copy of the work on this machine, if its target may vanish. */
  backUp(): Promise<void>;
  /** Fills it again after it was lost, and says with what. */
  restore(): Promise<string>;
  remove(): Promise<void>;
}

/** Where an epic's branch begins. */
export interface Start {
  readonly branch: string;
  readonly sha: string;
}

/** An origin that is a folder has to be writable for a push. */
export const folderOfOrigin = (url: string): string | undefined => /^(?:file:\/\/)?(\/.*|[^:]+)$/s.exec(url)?.[1];
