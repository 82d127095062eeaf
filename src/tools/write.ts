import * as z from 'zod';
import { EnvhopError } from '../base/error.ts';
import { count, megabytes, plainLine } from '../base/text.ts';
import { defineTool, MAX_FILE_BYTES, pathIn } from './tool.ts';

export const writeFile = defineTool({
  name: 'write_file',
  description: 'Create or replace a file, and any missing folders.',
  effect: 'edit',
  input: z.object({ path: z.string().min(1), content: z.string() }),
  about: ({ path }) => path,
  async run(input, context) {
    const { machine, signal } = context;
    const [path, content] = [pathIn(context, input.path), Buffer.from(input.content)];
    if (content.length > MAX_FILE_BYTES) {
      throw new EnvhopError(
        'over-limit',
        `The content is over the limit of ${megabytes(MAX_FILE_BYTES)}. Use copy for it.`,
      );
    }
    await machine.writeFile(path, content, signal);
    return `Wrote ${count(content.length, 'byte')} to ${plainLine(path)}.`;
  },
});
