import { readFileSync } from 'node:fs';
import { EnvhopError, hasCode, messageOf } from '../../base/error.ts';

/** Reads a file that a person wrote for a worker, without its byte order mark, CRs and leading blank lines. */
export function readMessage(file: string): string {
  const text = decode(read(file), file).replace(/\r\n?/g, '\n').trimStart();
  if (text === '') throw new EnvhopError('invalid-input', `${file} is empty.`);
  return text;
}

function read(file: string): Buffer {
  try {
    return readFileSync(file === '-' ? 0 : file);
  } catch (error) {
    const cause = hasCode(error, 'ENOENT') ? 'there is no such file' : messageOf(error);
    throw new EnvhopError('invalid-input', `Cannot read ${file}: ${cause}.`, { cause: error });
  }
}

function decode(bytes: Buffer, file: string): string {
  // Windows PowerShell's `>` writes UTF-16.
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)] ?? 'utf-8';
  const text = new TextDecoder(encoding).decode(bytes);
  const isDamaged = text.includes('\ufffd') && !bytes.includes('\ufffd');
  if (isDamaged || text.includes('\0'))
    throw new EnvhopError('invalid-input', `${file} is not UTF-8 text. Save it as UTF-8.`);
  return text;
}
