import { plainLine } from '../../base/text.ts';
import { UNKNOWN } from '../../policy/shell/events.ts';

/** The guard's refusal. Its message is the protocol's line. */
export class Denial extends Error {
  override readonly name = 'Denial';

  constructor(reason: string, advice: string) {
    const shown = (text: string) => plainLine(text.replaceAll(UNKNOWN, '…'), 500).replace(/\.$/, '');
    super(`guard: denied: ${shown(reason)}. Instead: ${shown(advice)}.`);
  }
}

export const PUSH_OWN_BRANCH = 'push your own branch with `git push origin HEAD`';

export const forcing = (how: string): Denial =>
  new Denial(`${how} is a forced push`, 'add a new commit, or merge, and push without force');

export const tagging = (how: string): Denial =>
  new Denial(`${how} creates, deletes or pushes a tag`, 'leave tags and releases to the coordinator');

export const deleting = (how: string): Denial =>
  new Denial(`${how} deletes a branch`, 'leave the branch; the coordinator removes it after landing');

export const merging = (how: string): Denial =>
  new Denial(`${how} merges, and a worker never does`, 'end with the READY line; the coordinator lands the epic');

export const unresolved = (what: string): Denial =>
  new Denial(
    `the guard cannot tell ${what}`,
    'write it out in plain words as a command of its own in your worktree, such as `git push origin HEAD`',
  );
