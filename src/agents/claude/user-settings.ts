import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import * as z from 'zod';
import { EnvhopError, messageOf } from '../../base/error.ts';
import { plainLine } from '../../base/text.ts';
import { readText } from '../../config/read-text.ts';
import type { ClaudeArguments } from './arguments.ts';

const rules = z.array(z.string()).optional();

/** Only what envhop adds to. The rest passes through. */
const settingsSchema = z.looseObject({
  hooks: z.record(z.string(), z.array(z.unknown())).optional(),
  env: z.looseObject({}).optional(),
  permissions: z.looseObject({ allow: rules, ask: rules, deny: rules }).optional(),
  sandbox: z.looseObject({ enabled: z.boolean().optional() }).optional(),
  statusLine: z.looseObject({ command: z.string() }).optional(),
  disableAllHooks: z.boolean().optional(),
});

export type Settings = z.infer<typeof settingsSchema>;

export const configFolder = (): string => resolve(process.env.CLAUDE_CONFIG_DIR || join(homedir(), '.claude'));

/** Reads the person's `--settings`, which is JSON or a file's name. */
export function givenSettings(args: ClaudeArguments): Settings {
  const value = args.taken['--settings'].at(-1);
  if (value === undefined) return {};
  const isInline = value.trimStart().startsWith('{');
  const source = isInline ? '--settings' : `--settings ${plainLine(value)}`;
  const text = isInline ? value : readText(value);
  if (text === undefined) throw new EnvhopError('not-found', `${source}: there is no such file.`);
  try {
    return anchored(settingsSchema.parse(JSON.parse(text.trim() || '{}')), resolve(isInline ? '.' : dirname(value)));
  } catch (error) {
    const fault = error instanceof z.ZodError ? z.prettifyError(error) : `it is not JSON: ${messageOf(error)}`;
    throw new EnvhopError('invalid-settings', `${source}: ${plainLine(fault)}. Correct it, and start again.`);
  }
}

/** A rule's `/path` starts at the folder of its file. These settings move to another file, so it is made absolute. */
function anchored(settings: Settings, folder: string): Settings {
  const { permissions } = settings;
  if (!permissions) return settings;
  const base = folder.replace(/\/$/, '').replace(/[\\*?[\]]/g, '\\$&');
  const anchor = (list: string[] | undefined) =>
    list?.map((rule) => rule.replace(/^(Read|Edit|Write)\(\/(?!\/)/, (_, tool) => `${tool}(/${base}/`));
  const { allow, ask, deny } = permissions;
  return { ...settings, permissions: { ...permissions, allow: anchor(allow), ask: anchor(ask), deny: anchor(deny) } };
}
