import type { Readable, Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import * as z from 'zod';
import { Reader } from '../../../base/reader.ts';
import { traceDropped } from '../../../base/trace.ts';
import type { Json } from '../protocol.ts';
import { IMAGE_COMMAND } from './items.ts';
import { CARRIER } from './styles.ts';

const eventSchema = z.looseObject({
  item: z.looseObject({
    command: z.string().optional(),
    changes: z.array(z.looseObject({ path: z.string() })).optional(),
  }),
});

/** Copies the output of `codex exec --json`, and turns each label that it carried into a `target` field. */
export function copyWithTargets(from: Readable, to: Writable): Promise<void> {
  async function* lines() {
    const reader = new Reader(from);
    for (let line = await reader.until('\n', Infinity); line; line = await reader.until('\n', Infinity)) {
      yield `${line.includes(CARRIER) ? withTarget(line.toString()).replaceAll(CARRIER, ': ') : line}\n`;
    }
  }
  // When the reader has gone, Codex is to notice it as it would without envhop.
  return pipeline(lines, to, { end: false }).catch((error) => {
    traceDropped("copying Codex's output", error);
    from.destroy();
  });
}

/** A label that is in no field that envhop knows stays in the line. */
function withTarget(line: string): string {
  const event: Json = JSON.parse(line);
  const item = eventSchema.safeParse(event).data?.item;
  const [target, command] = (item?.command ?? item?.changes?.[0]?.path ?? '').split(CARRIER);
  if (!item || command === undefined) return line;
  const changes = item.changes?.map((change) => ({ ...change, path: change.path.split(CARRIER).at(-1) }));
  const unlabelled = command.startsWith(IMAGE_COMMAND)
    ? { id: item.id, type: 'image_view', path: command.slice(IMAGE_COMMAND.length) }
    : { ...(event.item as Json), ...(changes ? { changes } : { command }) };
  return JSON.stringify({ ...event, item: { ...unlabelled, target } });
}
