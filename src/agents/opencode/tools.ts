// OpenCode's own tools, done with envhop's, and envhop's other tools under OpenCode's rules.
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import * as z from 'zod';
import { isLocal, LOCAL } from '../../hops/target.ts';
import { copyTool } from '../../mcp/copy-tool.ts';
import type { ToolService } from '../../mcp/service.ts';
import { inTarget, type Visit } from '../../mcp/target-tool.ts';
import type { Tool, ToolCall } from '../../mcp/tool.ts';
import { withoutFileContents } from '../../policy/redact.ts';
import { hintFor } from '../../threads/hints.ts';
import { editFile } from '../../tools/edit.ts';
import { followToEnd } from '../../tools/exec/to-end.ts';
import { applyPatch } from '../../tools/patch/apply.ts';
import { parsePatch } from '../../tools/patch/parse.ts';
import { previewChanges } from '../../tools/preview.ts';
import { readAny } from '../../tools/read-any.ts';
import { search } from '../../tools/search.ts';
import { type Context, type FileTool, type Picture, pathIn } from '../../tools/tool.ts';
import { writeFile } from '../../tools/write.ts';
import type { Caller } from './rules.ts';

const TIMEOUT_MS = Number(process.env.OPENCODE_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS) || 120_000;
/** Long results, plans and skills stay on this machine, wherever the work is. */
const OWN_FOLDERS = [
  join(process.env.XDG_DATA_HOME || join(homedir(), '.local/share'), 'opencode/'),
  join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'opencode/'),
].flatMap((base) => ['tool-output/', 'plans/', 'skill/', 'skills/'].map((name) => base + name));

const [text, count] = [z.string().min(1), z.int().min(0).optional()];
const callerOf = ({ meta }: ToolCall) => meta as Caller;
const identify = async (call: ToolCall) => callerOf(call).thread;

type Run<Input> = (input: Input, context: Context, caller: Caller, visit: Visit) => Promise<string | Picture>;

export function toolsFor(service: ToolService): Tool[] {
  const parts = service.partsFor(identify);

  /** The first of its arguments says what a call is about: it is logged, and gets the target's label on the screen. */
  function own<Shape extends z.ZodRawShape>(
    name: string,
    effect: Required<Tool>['effect'],
    shape: Shape,
    run: Run<z.infer<z.ZodObject<Shape>>>,
  ) {
    const [key = ''] = Object.keys(shape);
    const about = (input: object) => String(Reflect.get(input, key));
    const detail = (input: object) =>
      key === 'patchText' ? applyPatch.about({ patch: parsePatch(about(input)) }) : about(input);
    return inTarget(
      {
        name,
        effect,
        description: name,
        isBuiltIn: true,
        input: z.object(shape),
        where: (input) =>
          key === 'filePath' && OWN_FOLDERS.some((own) => resolve(about(input)).startsWith(own)) ? LOCAL : undefined,
        logged: (input) => ({
          action: effect,
          detail: effect === 'command' ? withoutFileContents(about(input)) : detail(input),
        }),
        async run(input, visit) {
          const [caller, { target, thread }] = [callerOf(visit), visit];
          if (!isLocal(target) || !thread.isIn(target))
            await caller.plugin.show(caller.call.id, { input: { [key]: `[${target.id}] ${about(input)}` } });
          return run(input, await visit.enter(), caller, visit);
        },
      },
      parts,
    );
  }

  const bash = own(
    'bash',
    'command',
    { command: text, workdir: z.string().optional(), timeout: count },
    async ({ command: cmd, workdir, timeout: ms = TIMEOUT_MS }, context, caller, visit) => {
      const { target, thread } = visit;
      await caller.permitFoldersOf(cmd, context, pathIn(context, workdir || context.cwd));
      await caller.permitCommand(target.id, cmd);
      const command = { cmd, workdir, label: withoutFileContents(cmd), env: parts.variablesIn(target) };
      // Entered again, since the person may have taken long to answer.
      const session = await parts.sessions.start(command, await visit.enter());
      const preview = (output: string) => caller.plugin.show(caller.call.id, { metadata: { output } });
      const result = await followToEnd(parts.sessions, session, { ...visit, ms, preview });
      caller.metadata = { output: result.replace(/^exit 0\n?/, ''), exit: session.job.state.exit };
      return [result, hintFor(thread, cmd, target)].filter(Boolean).join('\n');
    },
  );

  const builtIn = [
    bash,
    own(
      'read',
      'read',
      { filePath: text, offset: count, limit: count },
      async ({ filePath: path, offset, limit }, context, caller, { target }) => {
        await caller.permit(target.id, 'read', await caller.permitFolders(context, [path]));
        return readAny({ path, offset, limit: limit || undefined }, context);
      },
    ),
    own('write', 'edit', { filePath: text, content: z.string() }, ({ filePath: path, content }, ...rest) =>
      change(writeFile, { path, content }, [path], ...rest),
    ),
    own(
      'edit',
      'edit',
      { filePath: text, oldString: text, newString: z.string(), replaceAll: z.boolean().optional() },
      ({ filePath: path, oldString, newString, replaceAll }, ...rest) =>
        change(
          editFile,
          { path, old_string: oldString, new_string: newString, replace_all: replaceAll },
          [path],
          ...rest,
        ),
    ),
    own('apply_patch', 'edit', { patchText: text }, ({ patchText }, ...rest) => {
      const patch = parsePatch(patchText);
      const paths = patch.operations.flatMap((one) =>
        one.verb === 'Update' && one.moveTo ? [one.path, one.moveTo] : one.path,
      );
      return change(applyPatch, { patch }, paths, ...rest);
    }),
    ...['glob', 'grep'].map((name) =>
      own(
        name,
        'read',
        { pattern: text, path: z.string().optional(), include: z.string().optional() },
        async ({ pattern, path, include }, context, caller, { target }) => {
          await caller.permit(target.id, name, [pattern]);
          await caller.permitFolders(context, [path || '.']);
          const root = pathIn(context, path || context.cwd);
          const input = name === 'glob' ? { glob: pattern } : { pattern, glob: include };
          const isFile = (await context.machine.describe([root]))[0]?.kind === 'file';
          return search.run({ ...input, path: root }, isFile ? context : { ...context, cwd: root });
        },
      ),
    ),
  ];

  const copy = copyTool(parts, async (_, { sources, destination }, call) => {
    for (const side of [...sources, destination]) {
      const [permission, { id }] = [side === destination ? 'edit' : 'read', side.machine.target];
      const paths = await callerOf(call).permitFolders(side, [side.path]);
      await callerOf(call).permit(id, permission, paths, ['*'], { filepath: `[${id}] ${side.path}` });
    }
  });
  return [...builtIn, ...[...service.tools(identify).filter(({ name }) => name.startsWith('env_')), copy].map(ruled)];
}

async function change<Input>(
  tool: FileTool<Input>,
  input: Input,
  paths: string[],
  context: Context,
  caller: Caller,
  visit: Visit,
) {
  const patterns = await caller.permitFolders(context, paths);
  const label = `[${visit.target.id}] `;
  const files = (await previewChanges(tool, input, context)).map((file) => ({
    ...file,
    filePath: file.path,
    relativePath: label + file.path,
  }));
  const diff = files.map(({ patch }) => patch).join('\n');
  await caller.permit(visit.target.id, 'edit', patterns, ['*'], { filepath: label + paths.join(', '), diff, files });
  caller.metadata = { diff, files, diagnostics: {} };
  return tool.run(input, await visit.enter());
}

/** Rules know one of envhop's tools by its name, and shell text among its arguments as `bash`. */
function ruled(tool: Tool): Tool {
  const run: Tool['run'] = async (input, call) => {
    const caller = callerOf(call);
    const { setup, cmd, target, environment_id } = caller.call.args;
    const where = String(environment_id ?? target ?? caller.thread.place.target.id);
    await caller.permit(where, tool.name, ['*']);
    for (const script of [setup, cmd]) if (script) await caller.permitCommand(where, String(script));
    return tool.run(input, call);
  };
  return { ...tool, run };
}
