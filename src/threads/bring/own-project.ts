// What `copy` reaches on this machine when the agent has no grant for `local`.
import { homedir } from 'node:os';
import { hasCode } from '../../base/error.ts';
import { visibleLine } from '../../base/visible.ts';
import { LOCAL } from '../../hops/target.ts';
import { record } from '../../policy/audit.ts';
import { DECISIONS } from '../../policy/consent.ts';
import type { Problem } from '../../workspace/copies.ts';
import { findProject, type Project } from '../../workspace/project.ts';
import type { Ask } from '../agent.ts';
import type { Includes } from './include.ts';

/** A yes is only to what the question names. */
const MAX_NAMED = 12;

export interface OwnProject {
  readonly project: Project;
  /** The ignored files that the person has agreed to. */
  readonly include: readonly string[];
  /** Where a relative path starts. */
  readonly cwd: string;
  readonly home: string;
  readonly isReadOnly: boolean;
  /** Returns the held files that the person lets in from that target. */
  confirmHeld?(held: readonly Problem[], source: string): Promise<readonly Problem[]>;
}

interface Caller extends Pick<OwnProject, 'cwd' | 'isReadOnly'> {
  readonly thread: string;
  /** The conversation's own, which the model cannot change. */
  readonly folder: string;
  readonly ask: Ask | undefined;
}

/** There is none for a conversation in the home folder or above it. */
export function findOwnProject({ thread, folder, ask, ...rest }: Caller, includes: Includes): OwnProject | undefined {
  const project = projectAround(folder);
  if (!project) return undefined;
  const own = { ...rest, project, include: includes.of(project).followed, home: homedir() };
  if (!ask) return own;
  return {
    ...own,
    async confirmHeld(held, source) {
      const named = held.slice(0, MAX_NAMED);
      const files = named.map(({ path, reason }) => `${visibleLine(path, 300)} (${visibleLine(reason, 300)})`);
      const question = `Let the agent copy from ${source} into ${visibleLine(project.root)}: ${files.join(', ')}?`;
      const [answer] = await ask([question], { isYesOrNo: true });
      if (!answer) return [];
      const detail = `held files from ${source}: ${named.map(({ path }) => path).join(', ')}`;
      record({ thread, target: LOCAL.id, action: 'copy', detail, decision: DECISIONS[answer] });
      return answer === 'no' ? [] : named;
    },
  };
}

function projectAround(folder: string): Project | undefined {
  try {
    return findProject(folder);
  } catch (error) {
    if (hasCode(error, 'refused', 'ENOENT')) return undefined;
    throw error;
  }
}
