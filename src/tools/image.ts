import { imageMeta } from 'image-meta';
import * as z from 'zod';
import { EnvhopError } from '../base/error.ts';
import { plainLine } from '../base/text.ts';
import { defineTool, pathIn } from './tool.ts';

/** In base64 this stays within the 10 MB that clients take in one message. */
const MAX_IMAGE_BYTES = 7e6;

/** The kinds that models read. */
const MIME_TYPES: Record<string, string> = {
  png: 'image/png',
  jpg: 'image/jpeg',
  gif: 'image/gif',
  webp: 'image/webp',
};

export const viewImage = defineTool({
  name: 'view_image',
  description: 'Look at a PNG, JPEG, GIF or WebP file.',
  effect: 'read',
  input: z.object({ path: z.string().min(1) }),
  about: ({ path }) => path,
  async run(input, context) {
    const path = pathIn(context, input.path);
    const bytes = await context.machine.readFile(path, MAX_IMAGE_BYTES);
    const { type = '', width, height } = measure(bytes) ?? {};
    const mimeType = MIME_TYPES[type];
    if (!mimeType) throw new EnvhopError(`${plainLine(path)} is not a PNG, JPEG, GIF or WebP image. Convert it first.`);
    return { text: `${plainLine(path)}, ${width}x${height}`, image: { data: bytes.toString('base64'), mimeType } };
  },
});

// Only these reach the parser, which knows many more formats and is handed a target's bytes.
const SIGNATURE = /^(.PNG|\xff\xd8|GIF8|RIFF....WEBP)/s;

function measure(bytes: Buffer) {
  try {
    return SIGNATURE.test(bytes.toString('latin1', 0, 12)) ? imageMeta(bytes) : undefined;
  } catch {
    return undefined;
  }
}
