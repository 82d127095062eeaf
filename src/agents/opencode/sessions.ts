// Runs inside OpenCode, in both plugins.
import type { Session } from '../../mcp/stand-ins/conversations.ts';

// biome-ignore lint/suspicious/noExplicitAny: OpenCode's own objects. Its types are in a package with many dependencies.
export type Theirs = any;

/** A fork inherits `metadata`, where each session is marked with its own id. */
export function sessionFrom({ id, parentID, directory, metadata }: Theirs): Session {
  const originalId = metadata?.envhop === id ? undefined : metadata?.envhop;
  return { id, parentId: parentID, originalId, folder: directory };
}

export async function findSession(client: Theirs, id: string): Promise<Session> {
  const { data } = await client.session.get({ path: { id }, throwOnError: true });
  const metadata = { ...data.metadata, envhop: id };
  if (data.metadata?.envhop !== id) await client.session.update({ path: { id }, body: { metadata } });
  return sessionFrom(data);
}
