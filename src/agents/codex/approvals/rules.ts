import { quote } from '../../../base/quote.ts';
import { visibleLine } from '../../../base/visible.ts';
import type { Target } from '../../../hops/target.ts';
import { isAllowedByRules, type RuleScope, ruleToOffer, saveCommandRule } from '../../../policy/command-rules.ts';
import type { Progress } from '../proxy/progress.ts';
import type { CodexThread } from '../threads/thread.ts';

/** A thread's command line, held against the person's answers of "don't ask again" in one target. */
export class RuleCheck {
  readonly #scope: RuleScope;

  constructor(
    private readonly thread: CodexThread,
    { target, identity }: { target: Target; identity: string },
    private readonly line: string,
  ) {
    this.#scope = { agent: 'codex', target, identity, setup: thread.placeIn(target)?.setup?.text };
  }

  get isAllowed(): boolean {
    return isAllowedByRules(this.#scope, this.line);
  }

  /** The first words for a new rule, if one would help. */
  offer(proposed?: readonly string[]): readonly string[] | undefined {
    return ruleToOffer(this.#scope, this.line, proposed);
  }

  /** Also says where it holds, which Codex's own words for that answer do not. */
  async save(prefix: readonly string[], progress: Progress): Promise<void> {
    await saveCommandRule(this.#scope, prefix);
    const { id } = this.#scope.target;
    const undo = quote('envhop', 'revoke', '--commands', id);
    progress.tell(this.thread.shownAs, `The rule for ${shownPrefix(prefix)} holds in ${id} alone, until: ${undo}`);
  }
}

export const shownPrefix = (prefix: readonly string[]): string => `\`${visibleLine(quote(...prefix))}\``;
