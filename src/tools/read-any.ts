import { hasCode } from '../base/error.ts';
import { plainLine } from '../base/text.ts';
import { viewImage } from './image.ts';
import { type ReadInput, readText } from './read.ts';
import { type Context, MAX_FILE_BYTES, type Picture, pathIn } from './tool.ts';

const LISTED_NAMES = 1000;

/** For an agent that has one tool for text, whose lines it wants numbered, and for images, PDF files and folders. */
export async function readAny(input: ReadInput, context: Context): Promise<string | Picture> {
  const { machine } = context;
  const path = pathIn(context, input.path);
  if (/\.(png|jpe?g|gif|webp)$/i.test(path)) return viewImage.run({ path }, context);
  if (/\.pdf$/i.test(path)) {
    const data = (await machine.readFile(path, MAX_FILE_BYTES)).toString('base64');
    return { text: plainLine(path), image: { data, mimeType: 'application/pdf' } };
  }
  return readText(input, context, { numbered: true }).catch(async (error: unknown) => {
    if (!hasCode(error, 'wrong-kind') || (await machine.inspect(path)).kind !== 'folder') throw error;
    return listFolder({ ...input, path }, context);
  });
}

async function listFolder({ path, offset, limit = LISTED_NAMES }: ReadInput, { machine }: Context): Promise<string> {
  const { entries } = await machine.walk(path, { depth: 1, followLinks: true });
  const start = (offset || 1) - 1;
  const end = start + Math.min(limit, LISTED_NAMES);
  const names = entries.slice(start, end).map(({ name, kind }) => plainLine(name) + (kind === 'folder' ? '/' : ''));
  const more = end < entries.length ? [`[More follows. Continue with offset=${end + 1}.]`] : [];
  return [`${plainLine(path)} is a folder.`, ...names, ...more].join('\n');
}
