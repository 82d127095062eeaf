import { createCipheriv } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PhotonImage } from '@silvia-odwyer/photon-node';
import { expect, test } from 'vitest';
import { newMcp } from '../support/mcp.js';

/** Noise, which does not compress, with a red corner at the top left and a transparent one at the top right. */
function newImage(width, height) {
  const pixels = createCipheriv('aes-128-ctr', Buffer.alloc(16), Buffer.alloc(16)).update(
    Buffer.alloc(width * height * 4),
  );
  for (let at = 3; at < pixels.length; at += 4) pixels[at] = 255;
  for (let row = 0; row < Math.min(height, 64); row++) {
    pixels.fill(Buffer.from([255, 0, 0, 255]), row * width * 4, (row * width + 64) * 4);
    pixels.fill(0, ((row + 1) * width - 64) * 4, (row + 1) * width * 4);
  }
  return new PhotonImage(pixels, width, height);
}

/** The colours of its top corners, with each channel as 0 or 1. */
function cornersOf({ data }) {
  const image = PhotonImage.new_from_byteslice(Buffer.from(data, 'base64'));
  const pixels = image.get_raw_pixels();
  return [0, image.get_width() - 1].map((x) =>
    pixels
      .slice(x * 4, x * 4 + 3)
      .map((value) => value >> 7)
      .join(''),
  );
}

/** An EXIF segment that asks for a quarter turn to the right. */
const TURNED = Buffer.from('ffe100224578696600004d4d002a00000008000101120003000000010006000000000000', 'hex');

test('an image that a client would refuse is scaled down, and still looks the same', async () => {
  const mcp = await newMcp({ flags: ['--allow', 'local'] });
  const view = (path, bytes) => {
    writeFileSync(join(mcp.person.project, path), bytes);
    return mcp.call('view_image', { path });
  };
  const png = Buffer.from(newImage(2200, 500).get_bytes());
  const jpeg = newImage(900, 600).get_bytes_jpeg(100);

  expect((await view('torn.png', png.subarray(0, 1e6))).text).toContain('cannot be decoded');
  const plot = await view('plot.png', png);
  expect(plot.text).toContain('2200x500, scaled down to 1400x319');
  expect(JSON.stringify(plot).length).toBeLessThan(1e6);
  expect(cornersOf(plot.image)).toEqual(['100', '111']);

  const photo = await view('photo.jpg', Buffer.concat([jpeg.subarray(0, 2), TURNED, jpeg.subarray(2)]));
  expect(photo.text).toContain('900x600, scaled down to 420x630');
  expect(cornersOf(photo.image)[1]).toBe('100');

  const strip = await view('strip.png', newImage(9000, 2).get_bytes());
  expect(strip).toMatchObject({ text: expect.stringContaining('to 2000x1'), image: { mimeType: 'image/png' } });
  png.writeUInt32BE(100_000, 20);
  expect((await view('vast.png', png)).text).toContain('over the limit of 52 million pixels');
});
