const STATUS_DIGITS = 3;

/** Takes a marker and the status behind it out of a stream, and delays nothing else. */
export async function* withoutTrailer(
  chunks: AsyncIterable<Buffer>,
  markerText: string,
  onStatus: (status: number) => void,
): AsyncGenerator<Buffer> {
  const marker = Buffer.from(markerText);
  const length = marker.length + STATUS_DIGITS;
  let held: Buffer = Buffer.alloc(0);
  for await (const chunk of chunks) {
    let bytes = Buffer.concat([held, chunk]);
    const found = bytes.indexOf(marker);
    if (found >= 0 && bytes.length >= found + length) {
      const digits = bytes.toString('latin1', found + marker.length, found + length);
      if (/^\d+$/.test(digits)) onStatus(Math.min(Number(digits), 255));
      bytes = Buffer.concat([bytes.subarray(0, found), bytes.subarray(found + length)]);
    }
    const safe = partialStart(bytes, marker, length);
    held = bytes.subarray(safe);
    if (safe > 0) yield bytes.subarray(0, safe);
  }
  if (held.length > 0) yield held;
}

/** Where an unfinished trailer might begin. The marker's first byte occurs in it only once. */
function partialStart(bytes: Buffer, marker: Buffer, length: number): number {
  const start = bytes.lastIndexOf(marker.subarray(0, 1));
  if (start < 0 || bytes.length - start >= length) return bytes.length;
  const candidate = bytes.subarray(start, start + marker.length);
  return candidate.equals(marker.subarray(0, candidate.length)) ? start : bytes.length;
}
