import * as z from 'zod';
import { parseJsonLines } from '../../../config/json-lines.ts';
import { EXEC_SERVER } from '../methods.ts';

const eventSchema = z.object({
  method: z.enum([EXEC_SERVER.processOutput, EXEC_SERVER.processExited]),
  params: z.object({ processId: z.string().optional(), chunk: z.string().default(''), exitCode: z.int().optional() }),
});

interface CommandEvent {
  readonly processId: string | undefined;
  readonly printed: Buffer;
  readonly exit: number | undefined;
}

/** A message with output is far shorter. */
const MAX_LINE = 1 << 20;

/** Returns a function that takes an exec-server's messages, cut anywhere, and gives its commands' output and exits. */
export function eventsOfCommands(): (bytes: Buffer) => CommandEvent[] {
  let unfinished = '';
  return (bytes) => {
    const text = unfinished + bytes.toString('latin1');
    const end = text.lastIndexOf('\n') + 1;
    unfinished = text.slice(end).slice(0, MAX_LINE);
    return [...parseJsonLines(text.slice(0, end), eventSchema)].map(({ params }) => ({
      processId: params.processId,
      printed: Buffer.from(params.chunk, 'base64'),
      exit: params.exitCode,
    }));
  };
}

/** The same, for only what they printed. */
export function printedByCommands(): (bytes: Buffer) => Buffer {
  const decode = eventsOfCommands();
  return (bytes) => Buffer.concat(decode(bytes).map(({ printed }) => printed));
}
