import { isKnown } from '../../policy/shell/events.ts';
import type { Rules } from '../formats/rules.ts';
import { Denial, PUSH_OWN_BRANCH, unresolved } from './denial.ts';

/** `current` is empty when HEAD is detached. */
export function requireOwnBranch(destination: string, current: string, rules: Rules): void {
  const { integrationBranch, branchPrefix } = rules;
  const advice = `switch to your epic's branch, ${branchPrefix}<epic>-<slug>, and push that`;
  if (!isKnown(current)) throw unresolved('which branch is checked out where this pushes');
  if (current === '') throw new Denial('HEAD is detached, so there is no branch of yours to push', advice);
  if (destination !== current) {
    throw new Denial(`this pushes to ${destination}, and the current branch is ${current}`, PUSH_OWN_BRANCH);
  }
  if (current === integrationBranch) throw new Denial(`this pushes to the integration branch, ${current}`, advice);
  if (!current.startsWith(branchPrefix)) throw new Denial(`${current} does not start with ${branchPrefix}`, advice);
}

export function requireIntegrationBase(base: string, { integrationBranch }: Rules): void {
  if (base === integrationBranch) return;
  throw new Denial(`the base ${base} is not the integration branch`, `use ${integrationBranch} as the base`);
}
