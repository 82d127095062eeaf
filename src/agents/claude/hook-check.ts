// Claude Code drops hooks without a word when its policy or its version does not allow them. Its own tools would then
// act on this machine, unguarded. So it is asked to run one before it is trusted with a conversation.
import { existsSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { execa } from 'execa';
import { EnvhopError } from '../../base/error.ts';
import { socketFolder } from '../../base/folders.ts';
import { quote } from '../../base/quote.ts';
import { lastLine } from '../../base/text.ts';
import { trace } from '../../base/trace.ts';
import { writeMod } from './built-ins/install.ts';
import { managedSettings } from './saved-settings.ts';
import type { Settings } from './user-settings.ts';

/** For each kind of hook, the first version that blocks a call when the hook fails. */
const OLDEST = { command: '2.1.295', mcp_tool: '2.1.328' };
/** The first version whose mods have all that envhop's uses. */
const OLDEST_FOR_MOD = '2.1.358';
const TIMEOUT_MS = 60_000;
/** The events that a start with no conversation has. */
const START_EVENTS = ['Setup', 'SessionStart', 'InstructionsLoaded', 'SessionEnd'];

interface Claude {
  readonly program: string;
  readonly cwd: string;
  /** The kind of hook that guards its calls. */
  readonly hook?: keyof typeof OLDEST;
  /** What shares `--settings` with the hooks. One wrong value there, and Claude Code ignores all of it. */
  readonly settings?: Settings;
}

/** Throws unless this Claude Code runs the hooks that `--settings` gives it. Returns whether it runs mods too. */
export async function requireHooks({ program, cwd, hook = 'command', settings = {} }: Claude): Promise<boolean> {
  // Another program might take the check's arguments for work.
  if (!isClaude(program)) return refuseByPolicy().then(() => false);
  const [version, trial] = await Promise.all([run(program, ['--version'], cwd), tryHook(program, cwd, settings)]);
  const found = /\d+\.\d+\.\d+/.exec(version.stdout)?.[0];
  if (!found) throw cannotRun(program, version);
  if (isOlder(found, OLDEST[hook])) {
    throw new EnvhopError(
      'unsupported',
      `Claude Code ${found} is too old for envhop's hooks, without which nothing guards its calls. ` +
        `Update it to ${OLDEST[hook]} or later.`,
    );
  }
  if (trial.hookRan) return trial.modRan && !isOlder(found, OLDEST_FOR_MOD);
  await refuseByPolicy();
  if (trial.failed) throw cannotRun(program, trial);
  if (!(await tryHook(program, cwd, {})).hookRan) throw hooksDropped('A managed policy is the likely cause.');
  throw new EnvhopError(
    'invalid-settings',
    "Claude Code does not accept what --settings holds, and would drop envhop's hooks with it. " +
      'Give it to plain claude in a terminal to see what is wrong.',
  );
}

const isOlder = (version: string, than: string): boolean => version.localeCompare(than, 'en', { numeric: true }) < 0;

const isClaude = (program: string): boolean =>
  /claude/i.test(basename(program)) || (existsSync(program) && /claude-code\//.test(realpathSync(program)));

/** Starts Claude Code with none of the person's own hooks or servers, and with no conversation. */
async function tryHook(program: string, cwd: string, { hooks: given = {}, ...others }: Settings) {
  const folder = mkdtempSync(join(socketFolder(), 'check-'));
  const [mark, file] = [join(folder, 'ran'), join(folder, 'settings.json')];
  const hooks = {
    ...Object.fromEntries(Object.entries(given).filter(([event]) => !START_EVENTS.includes(event))),
    // Here they are checked, and never run.
    PreToolUse: ['PreToolUse', ...START_EVENTS].flatMap((event) => given[event] ?? []),
    SessionStart: [{ hooks: [{ type: 'command', command: quote('mkdir', mark) }] }],
  };
  writeFileSync(file, JSON.stringify({ ...others, hooks, disableAllHooks: false }));
  const flags = ['--init-only', '--setting-sources=', '--strict-mcp-config', `--settings=${file}`];
  const modMark = join(folder, 'mod-ran');
  const mod = `export function register(on) {
    on('classic.SessionStart', async ($, e, next) => (await $.fs.write(${JSON.stringify(modMark)}, ''), next(e)));
  }`;
  const result = await run(program, [...flags, writeMod(join(folder, 'mod'), mod)], cwd);
  const [hookRan, modRan] = [existsSync(mark), existsSync(modMark)];
  rmSync(folder, { recursive: true });
  return { ...result, hookRan, modRan };
}

async function run(program: string, args: readonly string[], cwd: string) {
  trace('client', { program: basename(program) });
  const options = { cwd, reject: false, stdin: 'ignore', timeout: TIMEOUT_MS } as const;
  const { failed, code, timedOut, stdout = '', stderr = '' } = await execa(program, args, options);
  return { failed, code, stdout, reason: timedOut ? 'it does not answer.' : lastLine(stderr || stdout) || code };
}

async function refuseByPolicy(): Promise<void> {
  const policies = await managedSettings();
  for (const key of ['allowManagedHooksOnly', 'disableAllHooks'] as const) {
    const strongest = policies.find((policy) => policy[key] !== undefined);
    if (strongest?.[key]) throw hooksDropped(`${strongest.file} sets ${key}.`);
  }
}

const hooksDropped = (cause: string): EnvhopError =>
  new EnvhopError(
    'refused',
    `Claude Code does not run envhop's hooks, without which nothing guards its calls. ${cause} ` +
      'Ask your administrator to allow hooks, or add `envhop mcp` to plain claude, whose own tools stay local.',
  );

function cannotRun(program: string, { code, reason }: Awaited<ReturnType<typeof run>>): EnvhopError {
  if (code === 'ENOENT')
    return new EnvhopError('missing-program', `Cannot start ${program}: it is not on PATH. Install it.`);
  return new EnvhopError('failed', `Cannot check that ${program} runs envhop's hooks: ${reason ?? 'it said nothing.'}`);
}
