import * as z from 'zod';
import { parseJsonLines } from '../../../config/json-lines.ts';
import { EXEC_SERVER } from '../methods.ts';

const outputSchema = z.object({
  method: z.literal(EXEC_SERVER.processOutput),
  params: z.object({ chunk: z.string() }),
});

/** A message with output is far shorter. */
const MAX_LINE = 1 << 20;

/** Returns a function that takes an exec-server's messages, cut anywhere, and gives what its commands printed. */
export function printedByCommands(): (bytes: Buffer) => Buffer {
  let unfinished = '';
  return (bytes) => {
    const text = unfinished + bytes.toString('latin1');
    const end = text.lastIndexOf('\n') + 1;
    unfinished = text.slice(end).slice(0, MAX_LINE);
    const messages = parseJsonLines(text.slice(0, end), outputSchema);
    return Buffer.concat([...messages].map(({ params }) => Buffer.from(params.chunk, 'base64')));
  };
}
