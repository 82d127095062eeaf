import * as z from 'zod';
import { plainLine } from '../base/text.ts';
import { splitLocation } from '../hops/location.ts';
import { resolveTarget } from '../hops/names.ts';
import { LinkLostError } from '../machine/machine.ts';
import { copy, type Progress } from '../tools/copy/copy.ts';
import { editFile } from '../tools/edit.ts';
import { viewImage } from '../tools/image.ts';
import { applyPatch } from '../tools/patch/apply.ts';
import { readFile } from '../tools/read.ts';
import { search } from '../tools/search.ts';
import { count, type FileTool } from '../tools/tool.ts';
import { writeFile } from '../tools/write.ts';
import { inTarget, type Parts } from './target-tool.ts';
import type { Tool } from './tool.ts';

/** A link that was dead before the call is replaced within this time. A later loss was a frozen one. */
const RETRY_WITHIN_MS = 5000;

export const fileTools = (parts: Parts): Tool[] => [
  served(readFile, parts),
  served(writeFile, parts),
  served(editFile, parts),
  served(applyPatch, parts),
  served(search, parts),
  served(viewImage, parts),
  copyTool(parts),
];

function served<Input>(tool: FileTool<Input>, parts: Parts): Tool {
  return inTarget<Input>(
    {
      ...tool,
      where(input) {
        const id = tool.environment?.(input);
        return id === undefined ? undefined : resolveTarget(id);
      },
      logged: (input) => ({ action: tool.effect, detail: tool.about(input) }),
      async run(input, { enter }) {
        const started = performance.now();
        return tool.run(input, await enter()).catch(async (error: unknown) => {
          const isSafe = tool.effect === 'read' && performance.now() - started < RETRY_WITHIN_MS;
          if (!isSafe || !(error instanceof LinkLostError)) throw error;
          return tool.run(input, await enter());
        });
      },
    },
    parts,
  );
}

function copyTool(parts: Parts): Tool {
  const { access } = parts;
  const location = z.string().min(1).transform(splitLocation);
  return inTarget(
    {
      name: 'copy',
      description: 'Copy a file or folder, as cp -R does. Each side is a path, or TARGET:PATH such as local:/tmp/a.',
      effect: 'edit',
      input: z.object({ from: location, to: location }),
      logged: ({ from, to }) => ({
        action: 'copy',
        detail: [from, to].map(({ target, path }) => (target ? `${target.id}:${path}` : path)).join(' to '),
      }),
      async run({ from, to }, visit) {
        const { thread, signal, note } = visit;
        const permit = () => access.permit(thread, [from.target ?? visit.target, to.target ?? visit.target], visit);
        const locate = async ({ target = visit.target, path }: typeof from) => ({
          ...(await access.reach(thread, target, permit)),
          path,
        });
        const [source, destination] = [await locate(from), await locate(to)];
        const onProgress = ({ bytes }: Progress) => note(`[${visit.target.id}] copied ${count(bytes, 'byte')}`);
        const { files, bytes, path, skipped } = await copy(source, destination, { signal, onProgress });
        const place = `${destination.machine.target.id}:${plainLine(path)}`;
        const left =
          skipped.length > 0 ? ` Left out ${count(skipped.length, 'special file')}, such as ${skipped[0]}.` : '';
        return `Copied ${count(files, 'file')}, ${count(bytes, 'byte')}, to ${place}.${left}`;
      },
    },
    parts,
  );
}
