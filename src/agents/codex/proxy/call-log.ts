import { LOCAL } from '../../../hops/target.ts';
import { type AuditEvent, record, recordStart } from '../../../policy/audit.ts';
import { withoutFileContents } from '../../../policy/redact.ts';
import { scriptOf } from '../approvals/shell-line.ts';
import { type AnyItem, isKnownAction, pathsIn } from '../labels/items.ts';
import type { Call, CodexThread } from '../threads/thread.ts';

/** Writes each of Codex's commands, edits and images to the audit log, with what was decided and how it ended. */
export class CallLog {
  readonly #open = new Map<string, { call: Call | undefined; logged: string }>();

  started(thread: CodexThread, item: AnyItem): void {
    const call = thread.calls.get(item.id);
    const logged = this.#open.get(thread.id + item.id)?.logged ?? recordStart(eventOf(thread, item, call));
    this.#open.set(thread.id + item.id, { call, logged });
  }

  completed(thread: CodexThread, item: AnyItem): void {
    const open = this.#open.get(thread.id + item.id);
    this.#open.delete(thread.id + item.id);
    const ending = typeof item.exitCode === 'number' && item.exitCode >= 0 ? `exit ${item.exitCode}` : item.status;
    const result = typeof ending === 'string' ? ending : 'completed';
    record({ ...eventOf(thread, item, open?.call), result, call: open?.logged });
  }

  /** Only its length: what is typed into a terminal may be a password, or a file. */
  typed(thread: CodexThread, itemId: string, text: string): void {
    const target = thread.journal.targetOf(itemId, undefined) ?? LOCAL.id;
    if (text) record({ thread: thread.id, target, action: 'input', detail: `${text.length} characters` });
  }
}

function eventOf(thread: CodexThread, item: AnyItem, call: Call | undefined): Omit<AuditEvent, 'result' | 'call'> {
  // A kind of call that the guard does not know passed no hook, so only the thread says where it went.
  const unnoted = isKnownAction(item) ? LOCAL : thread.place.target;
  const target = call?.target.id ?? thread.journal.targetOf(item.id, undefined) ?? unnoted.id;
  return { thread: thread.id, target, ...describe(item), decision: call?.decision };
}

/** Of an item in a form that envhop does not know, the log gets what can still be read, or else its type. */
function describe(item: AnyItem): Pick<AuditEvent, 'action' | 'detail'> {
  const unread = `(an item of type ${item.type}, in a form that envhop does not know)`;
  const paths = pathsIn(item).join(' ') || unread;
  if (item.type === 'imageView') return { action: 'read', detail: paths };
  if (item.type === 'fileChange') return { action: 'edit', detail: paths };
  const script = typeof item.command === 'string' ? withoutFileContents(scriptOf(item.command)) : unread;
  return { action: 'command', detail: script };
}
