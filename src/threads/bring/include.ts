// An agent sends the ignored files that `envhop.toml` includes only after the person's yes to that very list.
import { visibleLine } from '../../base/visible.ts';
import type { Target } from '../../hops/target.ts';
import { record } from '../../policy/audit.ts';
import { DECISIONS } from '../../policy/consent.ts';
import type { Project } from '../../workspace/project.ts';
import { readWorkspaceSettings } from '../../workspace/settings.ts';
import type { Ask } from '../agent.ts';
import { readAnswers, saveInclude } from './answers.ts';

/** A yes is to every pattern, so a list that does not fit in a question cannot get one. */
const MAX_QUESTION = 2000;

export class Includes {
  /** A no holds for this run. */
  readonly #declined = new Set<string>();

  /** `followed` is the list if it has had its yes, and else `waiting` is. */
  of(project: Project): { followed: readonly string[]; waiting: readonly string[] } {
    const { include } = readWorkspaceSettings(project);
    const isAgreed = JSON.stringify(include) === JSON.stringify(readAnswers(project).include);
    return isAgreed ? { followed: include, waiting: [] } : { followed: [], waiting: include };
  }

  async ask(
    project: Project,
    target: Target,
    thread: string | undefined,
    ask: Ask | undefined,
    destination: string = target.id,
  ): Promise<void> {
    const { waiting } = this.of(project);
    if (!ask || waiting.length === 0 || isTooLong(waiting) || this.#declined.has(keyOf(project, waiting))) return;
    const question =
      `The envhop.toml of ${visibleLine(project.root)} includes ignored files: ${listed(waiting)}. ` +
      `Send them to ${destination}, and wherever else an agent takes this project?`;
    const [answer] = await ask([question], { isYesOrNo: true });
    if (!answer) return;
    const decision = DECISIONS[answer === 'no' ? 'no' : 'always'];
    record({ thread, target: target.id, action: 'grant', detail: `include ${listed(waiting)}`, decision });
    if (answer === 'no') this.#declined.add(keyOf(project, waiting));
    else await saveInclude(project, waiting);
  }

  /** Says why the list is not followed, if it is not. */
  noteOn(project: Project): string | undefined {
    const { waiting } = this.of(project);
    if (waiting.length === 0) return undefined;
    const opening = `The ignored files that envhop.toml includes (${visibleLine(listed(waiting), 200)}) are not sent`;
    if (isTooLong(waiting)) return `${opening}: the list is too long to ask about. Shorten it.`;
    if (this.#declined.has(keyOf(project, waiting))) return `${opening}: the answer was no.`;
    return `${opening}: that list needs a yes, which bring asks for in an interactive conversation.`;
  }
}

export const listed = (patterns: readonly string[]): string => visibleLine(patterns.join(', '));

const isTooLong = (patterns: readonly string[]): boolean => listed(patterns).length > MAX_QUESTION;

const keyOf = ({ root }: Project, patterns: readonly string[]): string => JSON.stringify([root, patterns]);
