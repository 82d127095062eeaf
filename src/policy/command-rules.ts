// The person's answers of "don't ask again for commands that start with…". Each holds in one target.
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { stateFolder } from '../base/folders.ts';
import { quote } from '../base/quote.ts';
import { StateFile } from '../config/state-file.ts';
import { isLocal, type Target } from '../hops/target.ts';
import { record } from './audit.ts';
import { updateLocked } from './locked.ts';
import { plainCommands } from './shell/plain.ts';

const ruleSchema = z.object({
  /** The agent that was asked about: `codex` or `claude`. */
  agent: z.string(),
  target: z.string(),
  /** What the target's id meant then, such as a container's id. */
  identity: z.string(),
  /** The model's setup that was in effect. */
  setup: z.string().optional(),
  prefix: z.array(z.string()).min(1),
});

export type CommandRule = z.infer<typeof ruleSchema>;

/** Whose command it is, and where it would run. */
export interface RuleScope {
  readonly agent: string;
  readonly target: Target;
  /** As the target's open link has it. */
  readonly identity: string;
  /** The model's setup there. It can change what any name runs, so a rule holds only under the one that it was made with. */
  readonly setup?: string;
}

const fileSchema = z.object({ rules: z.array(ruleSchema) });

const rulesFile = () => new StateFile(join(stateFolder(), 'command-rules.json'), 1, fileSchema);

export const readCommandRules = (): CommandRule[] => rulesFile().read()?.rules ?? [];

/** Whether every command in the line starts with the words of a rule. A line that is not plain matches none. */
export function isAllowedByRules(scope: RuleScope, line: string): boolean {
  return commandsWithoutRule(scope, line)?.length === 0;
}

/** The words for a rule that covers one more command of the line: those proposed if they do, or else all of its own. */
export function ruleToOffer(scope: RuleScope, line: string, proposed: readonly string[] = []) {
  const open = commandsWithoutRule(scope, line) ?? [];
  if (proposed.length > 0 && open.some((words) => startsWith(words, proposed))) return proposed;
  // One word would cover far more than was asked about, as the `sh` of `cat script | sh` does.
  return open.find((words) => words.length > 1);
}

function commandsWithoutRule(scope: RuleScope, line: string): string[][] | undefined {
  const holds = (rule: CommandRule) =>
    isDeepStrictEqual(rule, ruleFor({ ...scope, setup: scope.setup || rule.setup }, rule.prefix));
  const rules = readCommandRules().filter(holds);
  return plainCommands(line)?.filter((words) => !rules.some(({ prefix }) => startsWith(words, prefix)));
}

export async function saveCommandRule(scope: RuleScope, prefix: readonly string[]): Promise<void> {
  const rule = ruleFor(scope, prefix);
  // Those for an earlier container of this name can never match again.
  const stays = (old: CommandRule) =>
    old.target !== rule.target || (old.identity === rule.identity && !isDeepStrictEqual(old, rule));
  await updateLocked(rulesFile(), () => ({ rules: [...readCommandRules().filter(stays), rule] }));
  record({
    target: rule.target,
    action: 'grant',
    detail: `commands that start with ${quote(...prefix)}`,
    decision: 'allow',
  });
}

export async function removeCommandRules(targetIds: readonly string[]): Promise<void> {
  const stays = ({ target }: CommandRule) => !targetIds.includes(target);
  await updateLocked(rulesFile(), () => ({ rules: readCommandRules().filter(stays) }));
  for (const target of targetIds) record({ target, action: 'grant', detail: 'command rules', decision: 'revoke' });
}

const ruleFor = ({ agent, target, identity, setup }: RuleScope, prefix: readonly string[]): CommandRule => ({
  agent,
  target: target.id,
  identity: isLocal(target) ? '' : identity,
  ...(setup && { setup }),
  prefix: [...prefix],
});

const startsWith = (words: readonly string[], prefix: readonly string[]): boolean =>
  prefix.every((word, index) => words[index] === word);
