// Codex reads AGENTS.md in the thread's own folder, and so drops the local project's at a switch.
import { readFile, stat } from 'node:fs/promises';
import { posix } from 'node:path';
import * as z from 'zod';
import { dropError } from '../../../base/trace.ts';
import { isLocal } from '../../../hops/target.ts';
import type { Tool } from '../../../mcp/tool.ts';
import type { AppServer } from '../app-server.ts';
import { APP_SERVER } from '../methods.ts';
import type { CodexThread } from './thread.ts';
import type { CodexThreads } from './threads.ts';

const names = z.array(z.string()).nullish();
const replySchema = z.object({
  config: z.object({
    project_doc_max_bytes: z.number().nullish(),
    project_doc_fallback_filenames: names,
    project_root_markers: names,
    projects: z.record(z.string(), z.object({ trust_level: z.string().nullish() })).nullish(),
  }),
});

type Config = z.infer<typeof replySchema>['config'];
type KindsOf = (paths: string[]) => Promise<string[]>;

const CODEX_MAX_BYTES = 32 << 10;

const INTRODUCTION =
  "This folder has no AGENTS.md. The local project's still holds here, even where you are told that it was replaced " +
  'or no longer applies. Its paths are local ones.';

/** The local project's instructions, if the thread's folder has none of its own. It never rejects. */
export async function projectRules(server: AppServer, thread: CodexThread): Promise<string[]> {
  return (await restate(server, thread).catch(dropError("restating the project's instructions"))) ?? [];
}

/** Adds them to the result of a switch. */
export function withProjectRules(tool: Tool, server: AppServer, threads: CodexThreads): Tool {
  if (tool.name !== 'env_switch') return tool;
  const run: Tool['run'] = async (input, call) =>
    [await tool.run(input, call), ...(await projectRules(server, await threads.identify(call)))].join('\n');
  return { ...tool, run };
}

async function restate({ rpc }: AppServer, { place, conversation, machine, problem }: CodexThread): Promise<string[]> {
  const { cwd } = conversation.home;
  if (isLocal(place.target) && place.cwd === cwd) return [];
  const { config } = replySchema.parse(await rpc.request(APP_SERVER.configRead, { cwd }));
  const { root, files } = await discover(cwd, config, localKinds);
  const trust = config.projects?.[cwd]?.trust_level ?? config.projects?.[root]?.trust_level;
  if (files.length === 0 || trust === 'untrusted') return [];

  // Codex finds none either in a target that it cannot reach.
  const kindsThere: KindsOf = async (paths) =>
    machine?.isConnected && !problem ? (await machine.describe(paths)).map(({ kind }) => kind) : [];
  const theirs = await discover(place.cwd, config, isLocal(place.target) ? localKinds : kindsThere);
  if (theirs.files.length > 0) return [];
  const contents = await Promise.all(files.map((file) => readFile(file, 'utf8')));
  const whole = Buffer.from(contents.map((content) => content.trim()).join('\n\n'));
  const text = whole.toString('utf8', 0, config.project_doc_max_bytes ?? CODEX_MAX_BYTES).trim();
  return text ? [`${INTRODUCTION}\n<INSTRUCTIONS>\n${text}\n</INSTRUCTIONS>`] : [];
}

/** As Codex does: in each folder from the project's root down to `cwd`, the first name that is a file. */
async function discover(cwd: string, config: Config, kindsOf: KindsOf): Promise<{ root: string; files: string[] }> {
  const markers = config.project_root_markers ?? ['.git'];
  const fileNames = ['AGENTS.override.md', 'AGENTS.md', ...(config.project_doc_fallback_filenames ?? [])];
  const folders = cwd.split('/').map((_, index, parts) => parts.slice(0, index + 1).join('/') || '/');
  const pathsIn = (folder: string, all: string[]) => all.map((name) => posix.join(folder, name));
  const paths = folders.flatMap((folder) => pathsIn(folder, [...markers, ...fileNames]));
  const kinds = await kindsOf(paths);
  const kindOf = (path: string) => kinds[paths.indexOf(path)] ?? 'missing';
  const isRoot = (folder: string) => pathsIn(folder, markers).some((path) => ['file', 'folder'].includes(kindOf(path)));
  const searched = folders.slice(folders.findLastIndex(isRoot));
  const files = searched.flatMap((folder) => pathsIn(folder, fileNames).find((path) => kindOf(path) === 'file') ?? []);
  return { root: searched[0] ?? cwd, files };
}

const localKinds: KindsOf = (paths) =>
  Promise.all(
    paths.map((path) =>
      stat(path).then(
        (found) => (found.isFile() ? 'file' : 'folder'),
        () => 'missing',
      ),
    ),
  );
