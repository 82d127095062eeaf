import { resolveTarget } from '../hops/names.ts';
import { LinkLostError } from '../machine/machine.ts';
import type { Thread } from '../threads/thread.ts';
import { editFile } from '../tools/edit.ts';
import { viewImage } from '../tools/image.ts';
import { applyPatch } from '../tools/patch/apply.ts';
import { readFile } from '../tools/read.ts';
import { search } from '../tools/search.ts';
import type { FileTool } from '../tools/tool.ts';
import { writeFile } from '../tools/write.ts';
import { copyTool } from './copy-tool.ts';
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
  return inTarget<Input, Thread>(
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
