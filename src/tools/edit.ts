import * as z from 'zod';
import { count, plainLine } from '../base/text.ts';
import { wrongKind } from '../machine/files.ts';
import { changedLines } from './changed-lines.ts';
import { replaceText } from './replace.ts';
import { defineTool, MAX_FILE_BYTES, pathIn } from './tool.ts';

export const editFile = defineTool({
  name: 'edit_file',
  description: 'Replace exact text in a file. It must occur once, unless replace_all.',
  effect: 'edit',
  input: z.object({
    path: z.string().min(1),
    old_string: z.string().min(1),
    new_string: z.string(),
    replace_all: z.boolean().optional(),
  }),
  about: ({ path }) => path,
  async run(input, context) {
    const { machine, signal } = context;
    const path = pathIn(context, input.path);
    let report = '';
    const plan = async () => {
      const entry = await machine.inspect(path, MAX_FILE_BYTES);
      if (!entry.content) throw wrongKind(path, entry.kind);
      const edited = replaceText(entry.content, input.old_string, input.new_string, input.replace_all ?? false);
      report = [`Edited ${plainLine(path)} in ${count(edited.places.length, 'place')}.`, ...changedLines(edited)].join(
        '\n',
      );
      return [{ entry, content: edited.content }];
    };
    await machine.changeFiles(plan, signal);
    return report;
  },
});
