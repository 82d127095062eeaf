import { EnvhopError } from '../base/error.ts';
import type { Machine } from '../machine/machine.ts';
import { findWriters } from '../machine/sandboxes.ts';
import { INSIDE } from './container.ts';
import type { Conversation } from './conversations.ts';

/**
 * Codex lets one process write to a conversation. That may be one whose connection was lost, which its host learns
 * only hours later. It may as well be at work in another terminal, so it is ended only if the person says so.
 */
export async function requireNoWriter(
  inside: Machine,
  { id, sandbox }: Conversation,
  takeOver: boolean,
): Promise<void> {
  const writers = await findWriters(inside, `${INSIDE.store}/thread-writer-locks/${id}.lock`, { end: takeOver });
  // Codex joins a conversation that its own shared server holds.
  const writer = writers.find(({ isServer }) => !isServer);
  if (!writer) return;
  const advice = takeOver
    ? `It does not end. Remove the container with \`envhop sandbox rm\``
    : 'To end it and go on here, add --take-over';
  throw new EnvhopError(
    'busy',
    `Process ${writer.pid} in the sandbox ${sandbox} still has this conversation open, in another terminal or over a ` +
      `connection that was lost. ${advice}.`,
  );
}
