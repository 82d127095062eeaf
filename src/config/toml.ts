import { parse, TomlError, type TomlTable } from 'smol-toml';
import { EnvhopError } from '../base/error.ts';

export function parseToml(text: string, file: string): TomlTable {
  if (text.includes('\0')) throw new EnvhopError('invalid-settings', `${file} is not UTF-8 text. Save it as UTF-8.`);
  try {
    return parse(text);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    throw new EnvhopError('invalid-settings', `${file}, line ${error.line}: ${error.message.split('\n')[0]}`, {
      cause: error,
    });
  }
}
