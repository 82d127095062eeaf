import { imageMeta } from 'image-meta';
import * as z from 'zod';
import { EnvhopError } from '../base/error.ts';
import { plainLine } from '../base/text.ts';
import { defineTool, MAX_FILE_BYTES, type Picture, pathIn } from './tool.ts';

/** In base64 this stays within the 1 MB that Claude Desktop takes in one result. */
const MAX_SENT_BYTES = 740_000;
/** Models' APIs refuse a longer side. */
const MAX_SENT_SIDE = 8000;
/** Decoding takes about 12 bytes of memory for each. */
const MAX_PIXELS = 52e6;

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
    const bytes = await context.machine.readFile(path, MAX_FILE_BYTES);
    const { type = '', width = 0, height = 0, orientation } = measure(bytes) ?? {};
    const name = plainLine(path);
    if (!MIME_TYPES[type]) {
      throw new EnvhopError('wrong-kind', `${name} is not a PNG, JPEG, GIF or WebP image. Convert it first.`);
    }
    const text = `${name}, ${width}x${height}`;
    if (bytes.length <= MAX_SENT_BYTES && Math.max(width, height) <= MAX_SENT_SIDE) return picture(text, bytes, type);
    if (width * height > MAX_PIXELS) {
      const limit = `${MAX_PIXELS / 1e6} million pixels`;
      throw new EnvhopError('over-limit', `${text}, is over the limit of ${limit}. Scale it down with a command.`);
    }

    const { scaleImage } = await import('./scale-image.ts');
    const options = { maxBytes: MAX_SENT_BYTES, isPhoto: type === 'jpg', orientation };
    const scaled = await scaleImage(bytes, options).catch((cause: unknown) => {
      const advice = 'It may be damaged, or still being written.';
      throw new EnvhopError('invalid-input', `${name} has to be scaled down, and cannot be decoded. ${advice}`, {
        cause,
      });
    });
    return picture(`${text}, scaled down to ${scaled.width}x${scaled.height}`, scaled.bytes, scaled.type);
  },
});

const picture = (text: string, bytes: Buffer, type: string): Picture => ({
  text,
  image: { data: bytes.toString('base64'), mimeType: MIME_TYPES[type] ?? '' },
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
