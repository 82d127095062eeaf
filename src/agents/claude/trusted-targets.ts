// The targets in which the person has accepted their saved allow rules.
import type { Target } from '../../hops/target.ts';
import { record } from '../../policy/audit.ts';
import { isAllowedByRules, type RuleScope, saveCommandRule } from '../../policy/command-rules.ts';
import type { Place } from '../../threads/place.ts';

/** Kept among the command rules, so that it is listed and revoked with them. No command has this name. */
const SAVED_RULES = '(your saved allow rules)';

export const scopeOf = ({ target, identity, setup }: Place): RuleScope => ({
  agent: 'claude',
  target,
  identity,
  setup: setup?.text,
});

/** Whether the person has said "don't ask again" in that place for each command of the line. */
export const isRemembered = (place: Place | undefined, line: string): boolean =>
  place !== undefined && isAllowedByRules(scopeOf(place), line);

export class TrustedTargets {
  /** The identity that each had when it was accepted. */
  readonly #forThisRun = new Map<Target['id'], string>();

  has(place: Place | undefined): boolean {
    if (!place) return false;
    return (
      this.#forThisRun.get(place.target.id) === place.identity ||
      isRemembered({ ...place, setup: undefined }, `'${SAVED_RULES}'`)
    );
  }

  async add(place: Place, { always }: { always: boolean }): Promise<void> {
    if (always) return saveCommandRule(scopeOf({ ...place, setup: undefined }), [SAVED_RULES]);
    this.#forThisRun.set(place.target.id, place.identity);
    record({ target: place.target.id, action: 'grant', detail: SAVED_RULES, decision: 'approved for the session' });
  }
}
