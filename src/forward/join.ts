import { Socket } from 'node:net';
import type { Duplex } from 'node:stream';

/** Passes bytes, half-closes and resets between two connections, until both are closed. */
export function join(one: Duplex, other: Duplex): void {
  passOn(one, other);
  passOn(other, one);
}

/** A plain close would pass off half a download as a whole one. */
export function reset(connection: Duplex): void {
  if (connection instanceof Socket && !connection.destroyed && !connection.writableEnded) connection.resetAndDestroy();
  else connection.destroy();
}

function passOn(from: Duplex, to: Duplex): void {
  const onClose = () => {
    if (!from.readableEnded) return reset(to);
    // Nothing more can go back, and what came is still to be delivered.
    if (to.resume().writableFinished) to.destroy();
    else to.once('finish', () => to.destroy());
  };
  if (from.destroyed) onClose();
  else from.once('close', onClose).pipe(to);
}
