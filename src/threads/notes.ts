import type { Machine } from '../machine/machine.ts';

/** What the person and the model must know about an open target, a sentence each. */
export async function notesAbout(machine: Machine): Promise<string[]> {
  const { notes } = await machine.open();
  return [...notes];
}
