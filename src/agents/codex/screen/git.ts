// For /diff, and for the branch in its status line, the TUI has the server run git in the conversation's local folder.
import * as z from 'zod';
import { EnvhopError } from '../../../base/error.ts';
import { inertText, lastLine } from '../../../base/text.ts';
import { isLocal, LOCAL } from '../../../hops/target.ts';
import type { Workspaces } from '../../../threads/bring/workspaces.ts';
import type { Entry } from '../../../threads/entry.ts';
import type { Json } from '../protocol.ts';
import type { CodexThread } from '../threads/thread.ts';

const gitSchema = z.object({
  command: z.tuple([z.literal('git')], z.string()),
  env: z.record(z.string(), z.string().nullable()).nullish(),
  timeoutMs: z.number().nullish(),
  processId: z.null().optional(),
});

const DEFAULT_TIMEOUT_MS = 30_000;
const NOT_FOUND = 127;

interface Parts {
  readonly entry: Entry<CodexThread>;
  readonly workspaces: Workspaces<CodexThread>;
}

/** Answers a `command/exec` of git from the thread's target. `runHere` has Codex's server answer it. */
export async function runGit(
  thread: CodexThread,
  params: Json,
  runHere: (params: Json) => Promise<unknown>,
  { entry, workspaces }: Parts,
): Promise<unknown> {
  const request = gitSchema.safeParse(params).data;
  const { target, cwd, workspace } = thread.place;
  if (!request || isLocal(target)) return runHere(params);

  const machine = await entry.reachUnasked(thread, target);
  const isFirst = request.command.includes('--is-inside-work-tree');
  if (isFirst) await workspaces.beforeCall(thread, target);
  const env = Object.fromEntries(
    Object.entries(request.env ?? {}).flatMap(([name, value]) => (value === null ? [] : [[name, value]])),
  );
  // On a cluster, git often comes from a module or from conda.
  const argv = (await machine.loginEnvironment()).wrap({ argv: labelled(request.command, target.id), env });
  const signal = AbortSignal.timeout(request.timeoutMs ?? DEFAULT_TIMEOUT_MS);
  const { status, stdout, stderr } = await machine.runLong(argv, { cwd, env, signal });
  if (status === NOT_FOUND) {
    if (!workspace) throw new EnvhopError('missing-program', `[${target.id}] There is no git there.`);
    // The project here has the same changes, as of the last sync.
    if (isFirst) await workspaces.afterTurn(thread);
    return runHere({ ...params, command: labelled(request.command, LOCAL.id) });
  }
  if (isFirst && status !== 0) throw new EnvhopError('failed', `[${target.id}] ${inertText(cwd)}: ${lastLine(stderr)}`);
  const text = stdout.toString();
  return { exitCode: status, stdout: isDiff(request.command) ? onlyColours(text) : text, stderr: inertText(stderr) };
}

/** Where git's own options end. */
const subcommandAt = (argv: readonly string[]): number =>
  argv.findIndex((word, index) => index > 0 && !word.startsWith('-') && !/^-c$/i.test(argv[index - 1] ?? ''));

const isDiff = (argv: readonly string[]): boolean => argv[subcommandAt(argv)] === 'diff';

function labelled(argv: readonly string[], id: string): string[] {
  const prefixes = isDiff(argv) ? [`--src-prefix=[${id}] a/`, `--dst-prefix=[${id}] b/`] : [];
  return argv.toSpliced(subcommandAt(argv) + 1, 0, ...prefixes);
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: it finds escape sequences
const COLOUR = /(\x1b\[(?:[012]|3[0-7]|4[0-7])?m)/;

/** A file's content can hold escape sequences too. */
const onlyColours = (diff: string): string =>
  diff
    .split(COLOUR)
    .map((piece, index) => (index % 2 === 1 ? piece : inertText(piece.replace(/\r$/gm, ''))))
    .join('');
