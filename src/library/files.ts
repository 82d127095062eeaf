import { unlessAborted } from '../base/abort.ts';
import { hasCode, reworded } from '../base/error.ts';
import { formatBytes, plainLine } from '../base/text.ts';
import type { Machine } from '../machine/machine.ts';
import type { Place } from './place.ts';

export function readFile(place: Place, given: string, maxBytes: number, signal: AbortSignal): Promise<Buffer> {
  const path = place.pathOf(given);
  const read = (machine: Machine) =>
    unlessAborted(machine.readFile(path, maxBytes), signal).catch((error: unknown) => {
      if (!hasCode(error, 'over-limit')) throw error;
      const advice = 'Raise maxBytes, or stream it with spawn and cat.';
      throw reworded(error, `${plainLine(path)} in ${place.target.id} is over ${formatBytes(maxBytes)}. ${advice}`);
    });
  return place.logged({ action: 'read', detail: path }, signal, read, () => 'done');
}

export function writeFile(place: Place, given: string, content: Buffer, signal: AbortSignal): Promise<void> {
  const path = place.pathOf(given);
  const write = (machine: Machine) => machine.writeFile(path, content, signal);
  return place.logged({ action: 'edit', detail: path }, signal, write, () => 'done');
}
