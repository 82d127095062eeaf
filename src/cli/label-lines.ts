import { stripVTControlCharacters } from 'node:util';

/** A longer line is broken, so that memory stays flat. */
const MAX_LINE = 1 << 20;

/** Yields whole lines, each behind the label. For a terminal, whatever could overwrite a label is taken out. */
export async function* labelLines(chunks: AsyncIterable<Buffer>, label: string, forTerminal: boolean) {
  // Latin-1 keeps every byte as it is.
  const encoding = forTerminal ? 'utf8' : 'latin1';
  const prefix = Buffer.from(label).toString(encoding);
  const labelled = (bytes: Buffer) => {
    const lines = bytes.toString(encoding).split('\n');
    return Buffer.from(lines.map((line) => `${prefix}${forTerminal ? harmless(line) : line}\n`).join(''), encoding);
  };
  let held: Buffer = Buffer.alloc(0);
  for await (const chunk of chunks) {
    held = Buffer.concat([held, chunk]);
    const end = held.lastIndexOf('\n');
    if (end < 0 && held.length < MAX_LINE) continue;
    yield labelled(end < 0 ? held : held.subarray(0, end));
    held = held.subarray(end < 0 ? held.length : end + 1);
  }
  if (held.length > 0) yield labelled(held);
}

const harmless = (line: string): string => stripVTControlCharacters(line).replace(/(?!\t)\p{Cc}/gu, '');
