// The rules in an administrator's policy file. Codex applies them to its own commands, and tells no client of them.
import * as z from 'zod';
import { readText } from '../../../config/read-text.ts';
import { parseToml } from '../../../config/toml.ts';

const FILE = '/etc/codex/requirements.toml';

const wordSchema = z.object({ token: z.string().optional(), any_of: z.array(z.string()).default([]) });
const ruleSchema = z.object({
  pattern: z.array(wordSchema),
  decision: z.string(),
  justification: z.string().optional(),
});
const policySchema = z.object({ rules: z.object({ prefix_rules: z.array(ruleSchema) }).optional() });

type Rule = z.infer<typeof ruleSchema>;

export const readManagedRules = (): Rule[] =>
  policySchema.parse(parseToml(readText(FILE) ?? '', FILE)).rules?.prefix_rules ?? [];

export const matchesRule = ({ pattern }: Rule, words: readonly string[]): boolean =>
  pattern.every(
    ({ token, any_of: others }, index) => index < words.length && [token, ...others].includes(words[index]),
  );
