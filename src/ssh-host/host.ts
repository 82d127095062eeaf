import type { Account } from '../machine/account.ts';
import { type AuditEvent, record, recording } from '../policy/audit.ts';

/** What each channel of a connection is given. */
export interface Host extends Account {
  /** Rejects if whoever started ssh may no longer use the target. */
  requireGrant(): Promise<void>;
  /** Tells the person, on ssh's stderr, unless it has just said the same. */
  say(message: string): void;
  /** Aborted when the connection ends. */
  readonly ended: AbortSignal;
}

export type HostEvent = Pick<AuditEvent, 'action' | 'detail'>;

/** Logs a refusal. */
export async function requireGrantFor(host: Host, event: HostEvent): Promise<void> {
  await host.requireGrant().catch((error) => {
    record({ ...event, target: host.machine.target.id, decision: 'refused' });
    throw error;
  });
}

/** Checks the grant, does the work, and logs its start and its end. */
export async function logged<Result>(
  host: Host,
  event: HostEvent,
  work: () => Promise<Result>,
  describe: (result: Result) => string,
): Promise<Result> {
  await requireGrantFor(host, event);
  return recording({ ...event, target: host.machine.target.id }, work, describe);
}
