// The settings files that Claude Code loads by itself.
import { existsSync, readdirSync } from 'node:fs';
import { userInfo } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { execa } from 'execa';
import * as z from 'zod';
import { trace, traceDropped } from '../../base/trace.ts';
import { readText } from '../../config/read-text.ts';
import { type ClaudeArguments, findFlag, valueOfFlag } from './arguments.ts';
import { configFolder } from './user-settings.ts';

const lenient = <Schema extends z.ZodType>(schema: Schema) => schema.optional().catch(undefined);

const rules = lenient(z.array(z.unknown()).transform((list) => list.filter((rule) => typeof rule === 'string')));

/** One wrong value is Claude Code's to report, and must not cost the rules beside it. */
const savedSchema = z.object({
  env: lenient(z.looseObject({})),
  permissions: lenient(z.object({ allow: rules, ask: rules, deny: rules })),
  hooks: lenient(z.object({ PermissionRequest: z.unknown().optional(), PreToolUse: z.unknown().optional() })),
  sandbox: lenient(z.object({ enabled: z.boolean().optional() })),
  statusLine: lenient(z.looseObject({ command: z.string() })),
  disableAllHooks: lenient(z.boolean()),
  allowManagedHooksOnly: lenient(z.boolean()),
  allowManagedPermissionRulesOnly: lenient(z.boolean()),
});

export type SavedSettings = z.infer<typeof savedSchema> & { readonly file: string };

/** Each list is strongest first. */
export interface Saved {
  /** An administrator's. */
  readonly managed: readonly SavedSettings[];
  /** The person's and the project's. */
  readonly own: readonly SavedSettings[];
}

/** Returns a function that reads the settings as they are at that moment, since a change holds in a running conversation. */
export async function savedSettingsReader(args: ClaudeArguments): Promise<() => Saved> {
  const [root, profiles] = await Promise.all([repositoryRoot(), readProfiles()]);
  const files = {
    local: [...new Set([root, process.cwd()])].flatMap((base) =>
      base ? join(base, '.claude/settings.local.json') : [],
    ),
    project: [resolve('.claude/settings.json')],
    user: [join(configFolder(), 'settings.json')],
  };
  const sources = findFlag(args, '--restricted') ? '' : valueOfFlag(args, '--setting-sources');
  const loaded = Object.entries(files).flatMap(([source, paths]) => (sources?.includes(source) === false ? [] : paths));
  return () => ({ managed: [...profiles, ...readManagedFiles()], own: loaded.flatMap(readFile) });
}

export async function managedSettings(): Promise<SavedSettings[]> {
  return [...(await readProfiles()), ...readManagedFiles()];
}

/** Claude Code picks among these by rules of its own. All are read here, since what they forbid is never wrong to keep. */
function readManagedFiles(): SavedSettings[] {
  const folder = process.platform === 'darwin' ? '/Library/Application Support/ClaudeCode' : '/etc/claude-code';
  const fromServer = join(configFolder(), 'remote-settings.json');
  return [fromServer, ...dropIns(join(folder, 'managed-settings.d')), join(folder, 'managed-settings.json')].flatMap(
    readFile,
  );
}

function dropIns(folder: string): string[] {
  try {
    const names = existsSync(folder) ? readdirSync(folder).filter((name) => /^[^.].*\.json$/.test(name)) : [];
    return names
      .sort()
      .reverse()
      .map((name) => join(folder, name));
  } catch (error) {
    traceDropped("listing Claude Code's managed settings", error);
    return [];
  }
}

/** What device management has put on a Mac. */
async function readProfiles(): Promise<SavedSettings[]> {
  if (process.platform !== 'darwin') return [];
  const files = [userInfo().username, '']
    .map((user) => join('/Library/Managed Preferences', user, 'com.anthropic.claudecode.plist'))
    .filter((file) => existsSync(file));
  const read = async (file: string) => {
    const json = await outputOf('plutil', ['-convert', 'json', '-o', '-', file]);
    return parse(file, () => json);
  };
  return (await Promise.all(files.map(read))).flat();
}

/** From a subfolder or a linked worktree, Claude Code also loads the local settings of the main checkout. */
async function repositoryRoot(): Promise<string | undefined> {
  const output = await outputOf('git', ['rev-parse', '--show-toplevel', '--git-common-dir']);
  const [top, common] = output?.split('\n') ?? [];
  return common && basename(common) === '.git' ? dirname(resolve(common)) : top;
}

async function outputOf(program: string, args: readonly string[]): Promise<string | undefined> {
  trace('client', { program });
  const { failed, stdout } = await execa(program, args, { reject: false, stdin: 'ignore' });
  return failed ? undefined : stdout;
}

const readFile = (file: string): SavedSettings[] => parse(file, () => readText(file));

/** A file that cannot be read is Claude Code's to report. */
function parse(file: string, read: () => string | undefined): SavedSettings[] {
  try {
    const text = read();
    return text ? [{ ...savedSchema.parse(JSON.parse(text)), file }] : [];
  } catch (error) {
    traceDropped("reading Claude Code's settings", error);
    return [];
  }
}
