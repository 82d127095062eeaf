import { open } from 'node:fs/promises';

const PIECE_BYTES = 1 << 20;

/**
 * Reads a large file from `start` on, one piece ahead of the caller. A piece is valid only until the next is asked for:
 * two buffers take turns, since allocating one for each piece costs more than reading it.
 */
export async function* piecesOf(path: string, start = 0): AsyncGenerator<Buffer> {
  const file = await open(path);
  let [current, spare] = [Buffer.allocUnsafe(PIECE_BYTES), Buffer.allocUnsafe(PIECE_BYTES)];
  // Settled, so that a failure waits for its turn to be thrown.
  const readInto = (buffer: Buffer, position: number) => Promise.allSettled([file.read({ buffer, position })]);
  try {
    for (let position = start, reading = readInto(current, start); ; [current, spare] = [spare, current]) {
      const [read] = await reading;
      if (read.status === 'rejected') throw read.reason;
      const { bytesRead } = read.value;
      if (bytesRead === 0) return;
      position += bytesRead;
      reading = readInto(spare, position);
      yield current.subarray(0, bytesRead);
    }
  } finally {
    await file.close();
  }
}
