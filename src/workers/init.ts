// `envhop worker init`: the project's own files, for an agent that is started by hand.
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import * as z from 'zod';
import { EnvhopError } from '../base/error.ts';
import { agentsSection } from './formats/instructions.ts';
import { checkJson } from './formats/problems.ts';
import type { Rules } from './formats/rules.ts';
import { GUARDED_TOOLS, guardCommand } from './runners/runner.ts';

const [BEGIN, END] = ['<!-- envhop worker init: begin -->', '<!-- envhop worker init: end -->'];
export const INIT_FILES = ['AGENTS.md', '.codex/hooks.json', '.claude/settings.json'];
const BOM = '\ufeff';

const groupSchema = z.looseObject({ hooks: z.array(z.looseObject({ command: z.string().optional() })).optional() });
const settingsSchema = z.looseObject({
  hooks: z.looseObject({ PreToolUse: z.array(groupSchema).optional() }).optional(),
});

type Group = z.infer<typeof groupSchema>;

/** Returns whether each file changed. If one of them cannot be read, none is written. */
export function initProject(root: string, rules: Rules, workersOnly: boolean): Map<string, boolean> {
  const condition = workersOnly ? `[ -z "$${rules.profileVariable}" ] || ` : '';
  const hook = (text: string, name: string) => withHook(text, name, condition + guardCommand(['envhop']));
  const edits = Object.entries({
    'AGENTS.md': (text: string) => withSection(text, agentsSection(rules)),
    '.codex/hooks.json': hook,
    '.claude/settings.json': hook,
  }).map(([name, edit]) => {
    const before = readUtf8(join(root, name));
    return { name, before, after: inStyleOf(before, (text) => edit(text, name)) };
  });
  for (const { name, before, after } of edits) {
    if (after === before) continue;
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileAtomic.sync(join(root, name), after);
  }
  return new Map(edits.map(({ name, before, after }) => [name, after !== before]));
}

function readUtf8(file: string): string {
  try {
    return existsSync(file)
      ? new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(readFileSync(file))
      : '';
  } catch (error) {
    throw new EnvhopError('invalid-input', `${file} cannot be read as UTF-8 text. Nothing was changed.`, {
      cause: error,
    });
  }
}

/** Keeps the file's byte order mark and its kind of line end. */
function inStyleOf(original: string, edit: (text: string) => string): string {
  const bom = original.startsWith(BOM) ? BOM : '';
  const isCrlf = original.includes('\r\n') && !/(?<!\r)\n/.test(original);
  const edited = edit(original.slice(bom.length).replaceAll('\r\n', isCrlf ? '\n' : '\r\n'));
  return bom + (isCrlf ? edited.replaceAll('\n', '\r\n') : edited);
}

function withSection(text: string, section: string): string {
  const block = [BEGIN, section, END].join('\n\n');
  const [begin, end] = [text.indexOf(BEGIN), text.indexOf(END)];
  if (begin < 0 && end < 0) return `${text.trim() ? text.replace(/\n?$/, '\n\n') : ''}${block}\n`;
  if (begin >= 0 && end > begin) return text.slice(0, begin) + block + text.slice(end + END.length);
  throw new EnvhopError(
    'invalid-input',
    `AGENTS.md has only half of envhop's section. Remove the rest of it. Nothing was changed.`,
  );
}

function withHook(text: string, name: string, command: string): string {
  const json = text.trim() || '{}';
  const { problems } = checkJson(json, settingsSchema);
  if (problems.length > 0)
    throw new EnvhopError('invalid-input', `${name}: ${problems.join('; ')}. Correct it. Nothing was changed.`);
  // Not the schema's copy, whose keys are in another order.
  const settings: z.infer<typeof settingsSchema> = JSON.parse(json);
  const groups: Group[] = settings.hooks?.PreToolUse ?? [];
  const ours = groups
    .flatMap(({ hooks = [] }) => hooks)
    .find((each) => each.command?.endsWith(guardCommand(['envhop'])));
  if (ours?.command === command) return text;
  // Codex knows a trusted hook by its position, so the others stay where they are.
  if (ours) ours.command = command;
  else groups.push({ matcher: GUARDED_TOOLS, hooks: [{ type: 'command', command }] });
  settings.hooks = { ...settings.hooks, PreToolUse: groups };
  return `${JSON.stringify(settings, null, /^[ \t]+/m.exec(text)?.[0] ?? 2)}\n`;
}
