// What each kind of tool that coding agents have does in a target.
import * as z from 'zod';
import { withoutFileContents } from '../../policy/redact.ts';
import { hintFor } from '../../threads/hints.ts';
import { editFile } from '../../tools/edit.ts';
import { followToEnd } from '../../tools/exec/to-end.ts';
import { applyPatch } from '../../tools/patch/apply.ts';
import { namedPaths, parsePatch } from '../../tools/patch/parse.ts';
import { previewChanges } from '../../tools/preview.ts';
import { readAny } from '../../tools/read-any.ts';
import { search } from '../../tools/search.ts';
import { type Context, type FileTool, type Picture, pathIn } from '../../tools/tool.ts';
import { writeFile } from '../../tools/write.ts';
import type { ToolService } from '../service.ts';
import type { Visit } from '../target-tool.ts';
import type { Tool } from '../tool.ts';
import type { Caller } from './caller.ts';

interface Work {
  readonly context: Context;
  readonly visit: Visit;
  readonly caller: Caller;
  readonly service: ToolService;
}

export interface Kind<Input = Record<string, unknown>> {
  readonly effect: NonNullable<Tool['effect']>;
  /** The first argument says what a call is about. */
  readonly input: z.ZodObject & z.ZodType<Input>;
  /** For the audit log, where that argument as it stands will not do. */
  logged?(input: Input): string;
  run(input: Input, work: Work): Promise<string | Picture>;
}

const TIMEOUT_MS = 120_000;

const text = z.string().min(1);
const optionalText = z.string().optional();
const optionalCount = z.int().min(0).optional();

const define = <Input>(kind: Kind<Input>) => kind as Kind;

export const KINDS = {
  command: define({
    effect: 'command',
    input: z.object({ command: text, workdir: optionalText, timeout: optionalCount }),
    logged: ({ command }) => withoutFileContents(command),
    async run({ command: cmd, workdir, timeout }, { context, visit, caller, service: { sessions, environments } }) {
      const { thread, target } = visit;
      await caller.permitCommand(context, cmd, workdir ? pathIn(context, workdir) : context.cwd);
      const entered = await enterAgain(visit);
      const environment = await environments.of(thread, entered.machine, visit);
      const session = await sessions.start({ ...environment, cmd, workdir, label: withoutFileContents(cmd) }, entered);
      const preview = (output: string) => caller.show({ output });
      const result = await followToEnd(sessions, session, { ...visit, ms: timeout || TIMEOUT_MS, preview });
      const { exit } = session.job.state;
      await caller.show({ output: result.replace(/^exit 0\n?/, ''), exit });
      return [result, exit === 0 && hintFor(thread, cmd, target)].filter(Boolean).join('\n');
    },
  }),
  read: define({
    effect: 'read',
    input: z.object({ path: text, offset: optionalCount, limit: optionalCount }),
    async run({ path, offset, limit }, { context, visit, caller }) {
      await caller.permitRead(context, path);
      return readAny({ path, offset, limit: limit || undefined }, await enterAgain(visit));
    },
  }),
  write: define({
    effect: 'edit',
    input: z.object({ path: text, content: z.string() }),
    run: (input, work) => change(writeFile, input, [input.path], work),
  }),
  edit: define({
    effect: 'edit',
    input: z.object({ path: text, old_string: text, new_string: z.string(), replace_all: z.boolean().optional() }),
    run: (input, work) => change(editFile, input, [input.path], work),
  }),
  patch: define({
    effect: 'edit',
    input: z.object({ patch: text }),
    logged: ({ patch }) => applyPatch.about({ patch: parsePatch(patch) }),
    run(input, work) {
      const patch = parsePatch(input.patch);
      return change(applyPatch, { patch }, namedPaths(patch.operations), work);
    },
  }),
  list: define({
    effect: 'read',
    input: z.object({ glob: text, path: optionalText }),
    run: (input, work) => find(input, input.glob, work),
  }),
  search: define({
    effect: 'read',
    input: z.object({ pattern: text, path: optionalText, glob: optionalText }),
    run: (input, work) => find(input, input.pattern, work),
  }),
};

/** The person may have taken long to answer, and the link or the grant may be gone by then. */
const enterAgain = (visit: Visit): Promise<Context> => visit.enter();

async function change<Input>(tool: FileTool<Input>, input: Input, paths: string[], { context, visit, caller }: Work) {
  await caller.permitChange(context, paths, () => previewChanges(tool, input, context));
  return tool.run(input, await enterAgain(visit));
}

/** In agents' own tools a glob starts at `path`, and results have whole paths. */
async function find(input: { pattern?: string; path?: string; glob?: string }, sought: string, work: Work) {
  const path = input.path ? pathIn(work.context, input.path) : work.context.cwd;
  await work.caller.permitSearch(work.context, path, sought);
  const context = await enterAgain(work.visit);
  const isFolder = input.path && (await context.machine.describe([path]))[0]?.kind === 'folder';
  return search.run({ ...input, path }, isFolder ? { ...context, cwd: path } : context);
}
