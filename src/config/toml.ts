import { parse, TomlError, type TomlTable } from 'smol-toml';
import { EnvhopError } from '../base/error.ts';

export function parseToml(text: string, file: string): TomlTable {
  if (text.includes('\0')) throw new EnvhopError('invalid-settings', `${file} is not UTF-8 text. Save it as UTF-8.`);
  try {
    return parse(text);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const problem = unseenCause(text.split('\n')[error.line - 1] ?? '') ?? error.message.split('\n')[0];
    throw new EnvhopError('invalid-settings', `${file}, line ${error.line}: ${problem}`, { cause: error });
  }
}

/** For a line that looks right, as one pasted from a web page or a chat does. */
function unseenCause(line: string): string | undefined {
  const [code = ''] = line.split('#');
  if (/\r./.test(line)) return 'its lines end in CR alone. Save it with LF or CRLF.';
  if (code.includes('\u00a0')) return 'it holds a no-break space. Type a plain space in its place.';
  return /[‘’“”]/.test(code) ? 'it holds a curly quote. Type " in its place.' : undefined;
}
