import * as z from 'zod';
import { plainLine } from '../../base/text.ts';
import { defineTool } from '../tool.ts';
import { type Operation, parsePatch } from './parse.ts';
import { planPatch } from './plan.ts';

const LISTED_FILES = 100;

export const applyPatch = defineTool({
  name: 'apply_patch',
  description: `Change several files, all or none:
*** Begin Patch
*** Update File: a.py
@@
 context
-old
+new
*** Add File: b.py
+line
*** Delete File: c.py
*** End Patch`,
  effect: 'edit',
  input: z.object({ patch: z.string().transform(parsePatch) }),
  about: ({ patch }) => patch.operations.map(summary).join(', '),
  environment: ({ patch }) => patch.environment,
  async run({ patch: { operations } }, context) {
    await context.machine.changeFiles(() => planPatch(context, operations), context.signal);
    const more = operations.length > LISTED_FILES ? [`and ${operations.length - LISTED_FILES} more`] : [];
    return ['Applied the patch.', ...operations.slice(0, LISTED_FILES).map(summary), ...more].join('\n');
  },
});

function summary(operation: Operation): string {
  const path = plainLine(operation.path, 150);
  if (operation.verb !== 'Update') return `${operation.verb[0]} ${path}`;
  return operation.moveTo ? `M ${path} -> ${plainLine(operation.moveTo, 150)}` : `M ${path}`;
}
