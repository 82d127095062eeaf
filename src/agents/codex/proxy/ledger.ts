import { parse } from 'unbash';
import { LOCAL } from '../../../hops/target.ts';
import { type AuditEvent, record } from '../../../policy/audit.ts';
import { withoutFileContents } from '../../../policy/redact.ts';
import { type Item, pathsOf } from '../labels/items.ts';
import type { Call, Thread } from '../threads/thread.ts';

/** A call that takes longer gets a line of its own before it ends, in case envhop never sees that. */
const QUICK_MS = 1000;

/** Writes each of Codex's commands, edits and images to the audit log, with what was decided and how it ended. */
export class Ledger {
  readonly #open = new Map<string, { call: Call | undefined; timer: NodeJS.Timeout }>();

  started(thread: Thread, item: Item): void {
    const call = thread.calls.get(item.id);
    const timer = setTimeout(() => this.#record(thread, item, call, 'not ended yet'), QUICK_MS).unref();
    clearTimeout(this.#open.get(thread.id + item.id)?.timer);
    this.#open.set(thread.id + item.id, { call, timer });
  }

  completed(thread: Thread, item: Item): void {
    const open = this.#open.get(thread.id + item.id);
    this.#open.delete(thread.id + item.id);
    clearTimeout(open?.timer);
    const ending = typeof item.exitCode === 'number' && item.exitCode >= 0 ? `exit ${item.exitCode}` : item.status;
    this.#record(thread, item, open?.call, typeof ending === 'string' ? ending : 'completed');
  }

  /** Only its length: what is typed into a terminal may be a password, or a file. */
  typed(thread: Thread, itemId: string, text: string): void {
    const target = thread.journal.targetOf(itemId, undefined) ?? LOCAL.id;
    if (text) record({ thread: thread.id, target, action: 'input', detail: `${text.length} characters` });
  }

  #record(thread: Thread, item: Item, call: Call | undefined, result: string): void {
    const target = call?.target.id ?? thread.journal.targetOf(item.id, undefined) ?? LOCAL.id;
    record({ thread: thread.id, target, ...describe(item), decision: call?.decision, result });
  }
}

function describe(item: Item): Pick<AuditEvent, 'action' | 'detail'> {
  if (item.type === 'imageView') return { action: 'read', detail: item.path };
  if (item.type === 'fileChange') return { action: 'edit', detail: pathsOf(item.changes).join(' ') };
  return { action: 'command', detail: withoutFileContents(scriptOf(item.command)) };
}

/** Codex gives a command as the quoted argv `sh -c SCRIPT`. */
function scriptOf(quotedArgv: string): string {
  const command = parse(quotedArgv).commands[0]?.command;
  const [option, script, extra] = command?.type === 'Command' ? command.args : [];
  return /^-l?c$/.test(option?.text ?? '') && script?.type === 'Word' && !extra ? script.value : quotedArgv;
}
