// For /diff, and for the branch in its status line, the TUI has the server run git in the conversation's local folder.
import * as z from 'zod';
import { EnvhopError } from '../../../base/error.ts';
import { inertText, lastLine } from '../../../base/text.ts';
import { isLocal, LOCAL } from '../../../hops/target.ts';
import type { ThreadService } from '../../../threads/service.ts';
import { prefixed } from '../labels/styles.ts';
import type { Json } from '../protocol.ts';
import type { CodexThread } from '../threads/thread.ts';

export const gitSchema = z.object({
  command: z.tuple([z.literal('git')], z.string()),
  env: z.record(z.string(), z.string().nullable()).nullish(),
  timeoutMs: z.number().nullish(),
  processId: z.null().optional(),
});

export const resultSchema = z.object({ exitCode: z.number(), stdout: z.string(), stderr: z.string() });

type GitRequest = z.infer<typeof gitSchema>;
type Result = z.infer<typeof resultSchema>;

const DEFAULT_TIMEOUT_MS = 30_000;
const NOT_FOUND = 127;

/** Answers a `command/exec` of git from the conversation's target. `runHere` has Codex's server answer it. */
export async function runGit(
  thread: CodexThread,
  params: Json,
  runHere: (params: Json) => Promise<unknown>,
  service: ThreadService<CodexThread>,
): Promise<unknown> {
  const request = gitSchema.safeParse(params).data;
  const { target, cwd } = thread.place;
  const isElsewhere = ({ root, place, isReviewer }: CodexThread) =>
    root === thread && !isReviewer && (place.target.id !== target.id || place.cwd !== cwd);
  const isSpread = service.threads.all().some(isElsewhere);
  if (!request || (isLocal(target) && !isSpread)) return runHere(params);

  const here = () => runHere({ ...params, command: labelled(request.command, LOCAL.id) }).then(resultSchema.parse);
  const result = (!isLocal(target) && (await runThere(thread, request, service))) || (await here());
  if (!isSpread || !isFirstDiff(request.command)) return result;
  // The request does not say which thread is on screen, and an empty diff has no label.
  return { ...result, stdout: `Changes of the main thread, in ${prefixed(target.id, cwd)}:\n${result.stdout}` };
}

/** Returns nothing if there is no git there, and the project here has the same changes. */
async function runThere(
  thread: CodexThread,
  { command, env: given, timeoutMs }: GitRequest,
  { entry, workspaces }: ThreadService<CodexThread>,
): Promise<Result | undefined> {
  const { target, cwd, workspace } = thread.place;
  const machine = await entry.reachUnasked(thread, target);
  const isFirst = command.includes('--is-inside-work-tree');
  if (isFirst) await workspaces.beforeCall(thread, target);
  const env = Object.fromEntries(
    Object.entries(given ?? {}).flatMap(([name, value]) => (value === null ? [] : [[name, value]])),
  );
  // On a cluster, git often comes from a module or from conda.
  const argv = (await machine.loginEnvironment()).wrap({ argv: labelled(command, target.id), env });
  const signal = AbortSignal.timeout(timeoutMs ?? DEFAULT_TIMEOUT_MS);
  const { status, stdout, stderr } = await machine.runLong(argv, { cwd, env, signal });
  if (status === NOT_FOUND) {
    if (!workspace) throw new EnvhopError('missing-program', `[${target.id}] There is no git there.`);
    if (isFirst) await workspaces.afterTurn(thread);
    return undefined;
  }
  if (isFirst && status !== 0) throw new EnvhopError('failed', prefixed(target.id, `${cwd}: ${lastLine(stderr)}`));
  const text = stdout.toString();
  return { exitCode: status, stdout: isDiff(command) ? onlyColours(text) : text, stderr: inertText(stderr) };
}

/** Where git's own options end. */
const subcommandAt = (argv: readonly string[]): number =>
  argv.findIndex((word, index) => index > 0 && !word.startsWith('-') && !/^-c$/i.test(argv[index - 1] ?? ''));

const isDiff = (argv: readonly string[]): boolean => argv[subcommandAt(argv)] === 'diff';

/** Staged and untracked files follow in diffs of their own. */
const isFirstDiff = (argv: readonly string[]): boolean =>
  isDiff(argv) && !argv.includes('--cached') && !argv.includes('--no-index');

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
