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
  prefix: z.array(z.string()).min(1),
});

export type CommandRule = z.infer<typeof ruleSchema>;

/** Whose command it is, and where it would run. */
export interface RuleScope {
  readonly agent: string;
  readonly target: Target;
  /** As the target's open link has it. */
  readonly identity: string;
}

const rulesFile = () =>
  new StateFile(join(stateFolder(), 'command-rules.json'), 1, z.object({ rules: z.array(ruleSchema) }));

export const readCommandRules = (): CommandRule[] => rulesFile().read()?.rules ?? [];

/** Whether every command in the line starts with the words of a rule. A line that is not plain matches none. */
export function isAllowedByRules(scope: RuleScope, line: string): boolean {
  const rules = readCommandRules().filter((rule) => isDeepStrictEqual(rule, ruleFor(scope, rule.prefix)));
  const isAllowed = (words: string[]) => rules.some(({ prefix }) => startsWith(words, prefix));
  return plainCommands(line)?.every(isAllowed) ?? false;
}

/** Whether a rule with these words is worth offering for the line: the line is plain, and has such a command. */
export function fitsLine(prefix: readonly string[], line: string): boolean {
  return prefix.length > 0 && (plainCommands(line)?.some((words) => startsWith(words, prefix)) ?? false);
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

const ruleFor = ({ agent, target, identity }: RuleScope, prefix: readonly string[]): CommandRule => ({
  agent,
  target: target.id,
  identity: isLocal(target) ? '' : identity,
  prefix: [...prefix],
});

const startsWith = (words: readonly string[], prefix: readonly string[]): boolean =>
  prefix.every((word, index) => words[index] === word);
