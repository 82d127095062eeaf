import * as z from 'zod';
import { EnvhopError } from '../base/error.ts';
import { visibleLine } from '../base/visible.ts';

export interface StoredFormat<Content> {
  readonly version: number;
  readonly schema: z.ZodType<Content>;
}

const versioned = z.object({ version: z.int() });

/** Reads JSON that envhop stored. Otherwise it says what the file at `path` is: empty, damaged, older or newer. */
export function parseStoredJson<Content>(text: string, path: string, format: StoredFormat<Content>): Content {
  const unreadable = (problem: string, cause?: unknown) =>
    new EnvhopError('unreadable-state', `${visibleLine(path)} ${problem}`, { cause });
  const damaged = (how: string, cause: unknown) => unreadable(`is damaged: ${how}. Repair or remove it.`, cause);

  if (text.trim() === '') throw unreadable('is empty. Remove it.');
  let data: unknown;
  try {
    data = JSON.parse(text);
  } catch (error) {
    throw damaged('it is not JSON', error);
  }
  const header = versioned.safeParse(data);
  if (!header.success) throw damaged('it has no version number', header.error);
  const { version } = header.data;
  const versions = `It has version ${version}, and this one reads version ${format.version}.`;
  if (version > format.version) throw unreadable(`was written by a newer envhop. ${versions} Update envhop.`);
  if (version < format.version) throw unreadable(`was written by an older envhop. ${versions} Remove it.`);
  try {
    return format.schema.parse(data);
  } catch (error) {
    const field = error instanceof z.ZodError ? error.issues[0]?.path.join('.') : undefined;
    throw damaged(field ? `${visibleLine(field, 80)} is missing or wrong` : 'a value in it is wrong', error);
  }
}
