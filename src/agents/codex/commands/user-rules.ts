// The user's own Codex rules that forbid a command or ask about it. Those that allow one know nothing of targets.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { EnvhopError } from '../../../base/error.ts';
import { lastLine, plainLine } from '../../../base/text.ts';
import { trace } from '../../../base/trace.ts';
import { commandsIn } from '../../../policy/shell/walk.ts';
import { matchesRule, readManagedRules } from './managed-rules.ts';

const MAX_COMMANDS = 200;
/** A rule names a command's first few words, and the rest may be a whole file. */
const [MAX_WORDS, MAX_WORD] = [50, 1000];

const matchSchema = z.object({ decision: z.string(), justification: z.string().nullish() });
const verdictSchema = z.object({ matchedRules: z.array(z.object({ prefixRuleMatch: matchSchema.optional() })) });

/** Throws if a rule forbids anything that the line may start. Returns whether one wants the person asked. */
export async function mustAskByRules(codex: string, folders: readonly string[], line: string): Promise<boolean> {
  const files = folders.filter(existsSync).flatMap((folder) => readdirSync(folder).map((name) => join(folder, name)));
  const flags = files.filter((file) => file.endsWith('.rules')).flatMap((file) => ['--rules', file]);
  const managed = readManagedRules();
  if (flags.length + managed.length === 0) return false;
  let mustAsk = false;
  for (const words of commandsOf(line)) {
    const own = flags.length > 0 ? await askCodex(codex, flags, words) : [];
    const matches = [...managed.filter((rule) => matchesRule(rule, words)), ...own];
    const ban = matches.find((match) => match.decision === 'forbidden');
    if (ban) {
      const reason = plainLine(ban.justification ?? '');
      throw new EnvhopError(
        'refused',
        `Refused: a Codex rule forbids \`${plainLine(words.join(' '))}\`. ${reason}`.trim(),
      );
    }
    mustAsk ||= matches.some((match) => match.decision === 'prompt');
  }
  return mustAsk;
}

async function askCodex(codex: string, flags: readonly string[], words: readonly string[]) {
  const { execa } = await import('execa');
  trace('client', { program: 'codex execpolicy' });
  const argv = ['execpolicy', 'check', ...flags, '--', ...words];
  const { failed, stdout, stderr } = await execa(codex, argv, { reject: false });
  if (failed) throw new EnvhopError('refused', `Refused: Codex cannot read the person's rules. ${lastLine(stderr)}`);
  return verdictSchema.parse(JSON.parse(stdout)).matchedRules.flatMap((rule) => rule.prefixRuleMatch ?? []);
}

function commandsOf(line: string): string[][] {
  const all = [...commandsIn(line)].flatMap((one) => (one.kind === 'command' ? [[one.program, ...one.args]] : []));
  const cut = all.map((words) => words.slice(0, MAX_WORDS).map((word) => word.slice(0, MAX_WORD)));
  const distinct = [...new Map(cut.map((words) => [JSON.stringify(words), words])).values()];
  if (distinct.length <= MAX_COMMANDS) return distinct;
  throw new EnvhopError('over-limit', `Refused: the line has over ${MAX_COMMANDS} commands. Write it to a file.`);
}
