// A client that talks to a server rejects many of Codex's flags. Each is moved to where it has the same effect.
import { statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { EnvhopError, messageOf } from '../../../base/error.ts';
import { readText } from '../../../config/read-text.ts';
import { parseToml } from '../../../config/toml.ts';
import type { Json } from '../protocol.ts';
import { type CodexArguments, type Flag, hasFlag, lastValue, OWN_FLAGS, valuesOf } from './arguments.ts';
import { merge, parseOverride, splitSecrets } from './overrides.ts';

export interface Plan {
  /** `codex exec`: nobody can be asked. */
  readonly batch: boolean;
  readonly cwd: string;
  /** What the client keeps. */
  readonly clientFlags: readonly string[];
  /** The user's overrides, for the server's command line. */
  readonly config: Json;
  /** Added to the `config` of each thread. */
  readonly threadConfig: Json;
  /** Written into the request that opens a thread. */
  readonly threadParams: Json;
  /** The same, until the person changes permissions in the TUI. */
  readonly permissions: Json;
  /** The sandbox that flags and profile ask for. */
  readonly sandboxMode: string | undefined;
  /** Written into the request that starts a turn. */
  readonly turnParams: Json;
  /** `exec` signs in with CODEX_API_KEY, which a server ignores. */
  readonly apiKey: string | undefined;
  readonly images: readonly string[];
  readonly extraRoots: readonly string[];
}

const REFUSED: Record<string, string> = {
  '--remote': 'envhop is the server that Codex talks to',
  '--remote-auth-token-env': 'envhop is the server that Codex talks to',
  '--cloud': 'a cloud session does not run on this machine',
  '--env': 'a cloud session does not run on this machine',
  '--worktree': 'Codex makes worktrees only without a server; run `git worktree add`, and pass -C',
  '--ignore-user-config': "Codex's server always reads it; set CODEX_HOME to a folder without one",
  '--ignore-rules': "Codex's server always reads them; set CODEX_HOME to a folder without them",
};

const PERMISSION_FLAGS = [
  '--sandbox',
  '--ask-for-approval',
  '--approve-for-me',
  '--dangerously-bypass-approvals-and-sandbox',
];
const PERMISSION_KEYS = /^(sandbox_|approval|default_permissions|permissions)/;
const NEVER_FOR_CLIENT = [...OWN_FLAGS, '--cd', '--add-dir', '--oss', '--local-provider', '--no-daemon'];
const NOT_FOR_EXEC = [
  ...PERMISSION_FLAGS,
  ...['--config', '--enable', '--disable', '--profile', '--strict-config', '--search', '--no-alt-screen'],
  ...['--image', '--output-schema', '--ephemeral', '--thread-source', '--cyber-access-program', '--trust'],
  ...['--last', '--all', '--dangerously-bypass-hook-trust'],
];

const OSS_MODELS: Record<string, string> = { ollama: 'gpt-oss:20b', lmstudio: 'openai/gpt-oss-20b' };

export function planLaunch(args: CodexArguments): Plan {
  const refused = args.flags.find((flag) => flag.name in REFUSED);
  if (refused)
    throw new EnvhopError('unsupported', `${refused.name} cannot be used with envhop: ${REFUSED[refused.name]}.`);

  const batch = args.command[0] === 'exec';
  const cwd = existing(resolve(lastValue(args, '--cd') ?? '.'), '--cd', 'folder');
  const profile = splitSecrets(readProfile(lastValue(args, '--profile')));
  const overrides = overridesOf(args);
  const apiKey = (batch && process.env.CODEX_API_KEY) || undefined;
  const keptFlags = args.flags.filter((flag) => !movesAway(flag, args));
  const effort = batch ? merge(profile.open, overrides).model_reasoning_effort : undefined;
  return {
    batch,
    cwd,
    clientFlags: [
      ...keptFlags.flatMap((flag) => flag.words),
      ...(!batch && hasFlag(args, '--cd') ? ['--cd', cwd] : []),
      ...(effort === undefined ? [] : ['-c', `model_reasoning_effort=${JSON.stringify(effort)}`]),
    ],
    // Kept in memory, so that the key is not saved and the saved login stays as it is.
    config: merge(profile.open, overrides, apiKey ? { cli_auth_credentials_store: 'ephemeral' } : {}),
    apiKey,
    threadConfig: defined({ ...profile.secret, bypass_hook_trust: given(args, '--dangerously-bypass-hook-trust') }),
    threadParams: batch ? batchThreadParams(args, cwd, merge(profile.open, overrides)) : {},
    sandboxMode: permissionsOf(args, merge(profile.open, overrides)).sandbox?.toString(),
    permissions: batch || reopens(args) ? permissionsOf(args, merge(profile.open, overrides)) : {},
    turnParams: batch ? batchTurnParams(args) : {},
    images: batch ? imagesOf(args) : [],
    extraRoots: valuesOf(args, '--add-dir').map((folder) => resolve(cwd, folder)),
  };
}

/** The TUI exits if it is to resume a thread on a server with other permissions. */
const reopens = ({ command }: CodexArguments): boolean => command[0] === 'resume' || command[0] === 'fork';

function movesAway({ name, values }: Flag, args: CodexArguments): boolean {
  if (NEVER_FOR_CLIENT.includes(name)) return true;
  if (args.command[0] === 'exec') return NOT_FOR_EXEC.includes(name);
  const setsPermissions =
    PERMISSION_FLAGS.includes(name) || (name === '--config' && PERMISSION_KEYS.test(values.join()));
  return reopens(args) && setsPermissions;
}

function overridesOf(args: CodexArguments): Json {
  const features = (flag: string, on: boolean) => valuesOf(args, flag).map((name) => ({ features: { [name]: on } }));
  return merge(
    localModel(args),
    ...valuesOf(args, '--config').map(parseOverride),
    ...features('--enable', true),
    ...features('--disable', false),
    hasFlag(args, '--search') ? { web_search: 'live' } : {},
  );
}

function localModel(args: CodexArguments): Json {
  if (!hasFlag(args, '--oss')) return {};
  const provider = lastValue(args, '--local-provider');
  if (!provider)
    throw new EnvhopError('invalid-input', '--oss needs --local-provider ollama or lmstudio when used with envhop.');
  return defined({ model_provider: provider, model: lastValue(args, '--model') ?? OSS_MODELS[provider] });
}

function readProfile(name: string | undefined): Json {
  if (name === undefined) return {};
  const file = join(process.env.CODEX_HOME || join(homedir(), '.codex'), `${name}.config.toml`);
  const text = readText(file);
  if (text === undefined) throw new EnvhopError('not-found', `--profile ${name}: there is no ${file}.`);
  return parseToml(text, file);
}

/** A resumed thread keeps its saved permissions unless the request names others, so config keys count too. */
function permissionsOf(args: CodexArguments, config: Json): Json {
  if (hasFlag(args, '--dangerously-bypass-approvals-and-sandbox')) {
    return { sandbox: 'danger-full-access', approvalPolicy: 'never' };
  }
  if (hasFlag(args, '--approve-for-me')) {
    return { sandbox: 'workspace-write', approvalPolicy: 'on-request', approvalsReviewer: 'auto_review' };
  }
  const sandbox =
    choice(args, '--sandbox', ['read-only', 'workspace-write', 'danger-full-access']) ?? config.sandbox_mode;
  return defined({
    sandbox,
    permissions: sandbox === undefined ? config.default_permissions : undefined,
    approvalPolicy: choice(args, '--ask-for-approval', ['on-request', 'never']) ?? config.approval_policy,
    approvalsReviewer: config.approvals_reviewer,
  });
}

function batchThreadParams(args: CodexArguments, cwd: string, config: Json): Json {
  return defined({
    cwd,
    model: lastValue(args, '--model') ?? config.model,
    modelProvider: config.model_provider,
    ephemeral: given(args, '--ephemeral'),
    threadSource: lastValue(args, '--thread-source'),
  });
}

function batchTurnParams(args: CodexArguments): Json {
  const schemaFile = lastValue(args, '--output-schema');
  const program = lastValue(args, '--cyber-access-program');
  return defined({
    outputSchema: schemaFile === undefined ? undefined : readSchema(schemaFile),
    cyberAccessProgram: program?.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase()),
  });
}

function readSchema(file: string): unknown {
  const text = readText(existing(file, '--output-schema', 'file')) ?? '';
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new EnvhopError('invalid-input', `--output-schema ${file} is not JSON: ${messageOf(error)}`, {
      cause: error,
    });
  }
}

const imagesOf = (args: CodexArguments): string[] =>
  valuesOf(args, '--image')
    .flatMap((list) => list.split(','))
    .map((file) => existing(resolve(file), '--image', 'file'));

function existing(path: string, flag: string, kind: 'file' | 'folder'): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats && stats.isDirectory() === (kind === 'folder')) return path;
  throw new EnvhopError('not-found', `${flag}: there is no ${kind} ${path}.`);
}

function choice(args: CodexArguments, flag: string, choices: readonly string[]): string | undefined {
  const value = lastValue(args, flag);
  if (value === undefined || choices.includes(value)) return value;
  throw new EnvhopError('invalid-input', `${flag} takes one of ${choices.join(', ')}.`);
}

const given = (args: CodexArguments, flag: string): true | undefined => hasFlag(args, flag) || undefined;

const defined = (object: Json): Json =>
  Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined));
