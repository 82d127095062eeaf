// The workspaces in `envhop status`, as their last syncs left them. Nothing connects.
import { existsSync } from 'node:fs';
import { visibleLine } from '../base/visible.ts';
import { allCopies, type Problem } from '../workspace/copies.ts';
import { colors } from './colors.ts';

const MAX_SHOWN = 20;

export interface Listed {
  readonly project: string;
  readonly target: string;
  readonly folder: string;
  readonly conflicts: readonly Problem[];
  readonly held: readonly Problem[];
}

/** Leaves out a project that is no longer on this machine. */
export function listWorkspaces(warn: (message: string) => void): Listed[] {
  return allCopies(warn)
    .filter(({ root }) => existsSync(root))
    .sort((a, b) => a.root.localeCompare(b.root))
    .flatMap(({ root: project, copies }) =>
      copies.map(({ target, folder, conflicts, held }) => ({ project, target, folder, conflicts, held })),
    );
}

export function workspaceLines(workspaces: readonly Listed[]): string[] {
  return workspaces.flatMap(({ project, target, folder, conflicts, held }) => [
    `${colors.bold('workspace')}  ${visibleLine(project)}  ${colors.bold(visibleLine(target))} ${visibleLine(folder)}`,
    ...problemLines(colors.red('conflict'), conflicts),
    ...problemLines(colors.yellow('held'), held),
  ]);
}

function problemLines(label: string, problems: readonly Problem[]): string[] {
  const shown = problems.slice(0, MAX_SHOWN).map(({ path, reason }) => `${visibleLine(path)}: ${visibleLine(reason)}`);
  const more = problems.length > MAX_SHOWN ? [`and ${problems.length - MAX_SHOWN} more`] : [];
  return [...shown, ...more].map((line) => `   ${label}  ${line}`);
}
