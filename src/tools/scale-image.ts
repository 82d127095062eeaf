// Loaded only for an image that is too large, since it compiles 2 MB of WebAssembly.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { PhotonImage, resize, SamplingFilter } from '@silvia-odwyer/photon-node';

/** Models look at no more than this. */
const MAX_SIDE = 2000;
const JPEG_QUALITY = 80;
const SHRINK = 0.7;

export interface Scaled {
  readonly bytes: Buffer;
  readonly type: 'png' | 'jpg';
  readonly width: number;
  readonly height: number;
}

export interface ScaleOptions {
  readonly maxBytes: number;
  /** PNG is not worth trying. */
  readonly isPhoto: boolean;
  /** From EXIF, which the result no longer has. */
  readonly orientation: number | undefined;
}

/** Throws if the image cannot be decoded. */
export async function scaleImage(file: Buffer, { maxBytes, isPhoto, orientation = 1 }: ScaleOptions): Promise<Scaled> {
  let image = PhotonImage.new_from_byteslice(file);
  // Each step takes up to seconds, and the links must be heard in between.
  const replaceWith = async (next: PhotonImage) => {
    image.free();
    image = next;
    await nextTurn();
  };
  const shrink = (factor: number) => {
    const [width = 1, height = 1] = [image.get_width(), image.get_height()].map(
      (side) => Math.round(side * factor) || 1,
    );
    return replaceWith(resize(image, width, height, SamplingFilter.Triangle));
  };
  const result = (bytes: Uint8Array, type: Scaled['type']): Scaled | undefined =>
    bytes.length <= maxBytes
      ? { bytes: Buffer.from(bytes), type, width: image.get_width(), height: image.get_height() }
      : undefined;
  try {
    await nextTurn();
    const longest = Math.max(image.get_width(), image.get_height());
    if (longest > MAX_SIDE) await shrink(MAX_SIDE / longest);
    const lossless = isPhoto ? undefined : result(image.get_bytes(), 'png');
    if (lossless) return lossless;
    await replaceWith(uprightOnWhite(image, orientation));
    for (;;) {
      const lossy = result(image.get_bytes_jpeg(JPEG_QUALITY), 'jpg');
      if (lossy) return lossy;
      await shrink(SHRINK);
    }
  } finally {
    image.free();
  }
}

/** JPEG has no transparency, and a plot's black lines would vanish on the black that lies under it. */
function uprightOnWhite(image: PhotonImage, orientation: number): PhotonImage {
  const [width, height, from] = [image.get_width(), image.get_height(), image.get_raw_pixels()];
  const [flipsX, flipsY, transposes] = [
    [2, 3, 7, 8],
    [3, 4, 6, 7],
    [5, 6, 7, 8],
  ].map((codes) => codes.includes(orientation));
  const to = new Uint8Array(from.length).fill(255);
  for (let pixel = 0; pixel < width * height; pixel++) {
    const [column, row] = [pixel % width, Math.floor(pixel / width)];
    const x = flipsX ? width - 1 - column : column;
    const y = flipsY ? height - 1 - row : row;
    const place = transposes ? x * height + y : y * width + x;
    const opacity = (from[pixel * 4 + 3] ?? 0) / 255;
    for (let channel = 0; channel < 3; channel++) {
      to[place * 4 + channel] = 255 - (255 - (from[pixel * 4 + channel] ?? 0)) * opacity;
    }
  }
  return transposes ? new PhotonImage(to, height, width) : new PhotonImage(to, width, height);
}
