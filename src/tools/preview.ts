import { createTwoFilesPatch } from 'diff';
import { inertText } from '../base/text.ts';
import type { Change } from '../machine/files.ts';
import type { Machine } from '../machine/machine.ts';
import { type Context, type FileTool, MAX_FILE_BYTES } from './tool.ts';

/** Comparing two large files that have little in common can take minutes. */
const DIFF_MS = 1000;

export interface FileDiff {
  readonly path: string;
  readonly type: 'add' | 'update' | 'delete';
  /** A unified diff that is safe to show. */
  readonly patch: string;
  readonly additions: number;
  readonly deletions: number;
}

/** Works out what a tool that edits would change, and writes nothing. It fails where the tool would. */
export async function previewChanges<Input>(tool: FileTool<Input>, input: Input, context: Context) {
  const { machine } = context;
  const changes: Change[] = [];
  const recording: Machine = {
    ...machine,
    changeFiles: async (plan) => void changes.push(...(await plan())),
    writeFile: async (path, content) => void changes.push({ entry: await withContent(machine, path), content }),
  };
  await tool.run(input, { ...context, machine: recording });
  return changes.map(diffOf);
}

/** A file that is too large to read can still be replaced. */
const withContent = (machine: Machine, path: string) =>
  machine.inspect(path, MAX_FILE_BYTES).catch(() => machine.inspect(path));

function diffOf({ entry: { path, kind, content: before }, content }: Change): FileDiff {
  const shown = (bytes?: Buffer) => inertText(bytes?.toString().replaceAll('\r\n', '\n') ?? '');
  const patch = createTwoFilesPatch(path, path, shown(before), shown(content), '', '', { timeout: DIFF_MS }) ?? '';
  const lines = patch.slice(patch.indexOf('\n@@'));
  return {
    path,
    type: !content ? 'delete' : kind === 'missing' ? 'add' : 'update',
    patch,
    additions: lines.split('\n+').length - 1,
    deletions: lines.split('\n-').length - 1,
  };
}
